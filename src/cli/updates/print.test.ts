import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { Terminal } from '../output/terminal.ts';
import { printUpdates } from './print.ts';

function printed(...nodes) {
  const stdout = new PassThrough();
  printUpdates(new Terminal({ stdout, stderr: stdout, env: {} }), { clusters: [], findings: [], nodes });
  return String(stdout.read());
}

describe('the hint to set a limit on updates', () => {
  const HINT = /Being behind fails a node only/;
  const behind = (result) => ({ missing: ['KB1'], daysBehind: 3, result });

  it('is left out when every node that is behind has a limit', () => {
    assert.doesNotMatch(printed(behind('Pass'), { missing: [], daysBehind: 0, result: null }), HINT);
  });

  it('is given when one has none', () => {
    assert.match(printed(behind('Pass'), behind(null)), HINT);
  });
});
