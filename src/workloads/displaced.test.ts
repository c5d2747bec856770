import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { OS_TAINT } from '../model/taint.ts';
import { findDisplaced } from './displaced.ts';
import { linux, ON_WINDOWS, windows, workload } from './fixtures.ts';

const before = [linux('linux'), windows('a', 20348, [], { team: 'x' }), windows('b', 20348, [])];
const selecting = { nodeSelector: ON_WINDOWS.nodeSelector };
const tainted = (...names) =>
  before.filter(({ name }) => names.includes(name)).map((node) => ({ ...node, taints: [OS_TAINT] }));
const displaced = (one, after, rest) => findDisplaced([one], { before, after, runtimeClasses: [], ...rest });

describe('findDisplaced', () => {
  it('reports a workload only when it has no node left', () => {
    assert.deepEqual(displaced(workload(selecting), tainted('a')), []);
    const [found] = displaced(workload(selecting), tainted('a', 'b'));
    assert.deepEqual([found.name, found.lostNodes, found.remainingNodes], ['app', ['a', 'b'], 0]);
    assert.deepEqual(parse(found.fix), { tolerations: [{ ...OS_TAINT, operator: 'Equal' }] });
  });

  it('reports a DaemonSet that loses any node', () => {
    const [found] = displaced(workload(selecting, { kind: 'DaemonSet' }), tainted('a'));
    assert.deepEqual([found.lostNodes, found.remainingNodes], [['a'], 1]);
    assert.match(found.message, /does not tolerate os=windows:NoSchedule/);
    assert.equal(found.blockedBy, 'Taint');
  });

  it('does not take a workload for both systems off Linux', () => {
    const both = workload({ nodeSelector: { team: 'x' } }, { kind: 'DaemonSet', runningOn: ['linux', 'a'] });
    const [found] = displaced(both, [windows('a', 20348, [])]);
    assert.deepEqual(parse(found.fix), { nodeSelector: {} });
  });

  it('leaves out Linux workloads, those that tolerate the taint, and those that had no place', () => {
    for (const spec of [{}, ON_WINDOWS, { nodeSelector: { ...selecting.nodeSelector, team: 'gone' } }]) {
      assert.deepEqual(displaced(workload(spec, { kind: 'DaemonSet' }), tainted('a', 'b')), []);
    }
  });

  it('counts a workload without a selector that is running on Windows', () => {
    assert.equal(displaced(workload({}, { runningOn: ['a'] }), tainted('a', 'b')).length, 1);
  });

  it('names a label that would change', () => {
    const [found] = displaced(workload({ nodeSelector: { team: 'x' } }), [windows('a', 20348, [], { team: 'y' })]);
    assert.match(found.message, /team would no longer match/);
    assert.equal(found.blockedBy, 'Label');
  });

  it('follows a RuntimeClass that changes with the nodes, or goes', () => {
    const one = workload({ runtimeClassName: 'win' });
    const [runtimeClasses, runtimeClassesAfter] = [selecting, ON_WINDOWS].map((scheduling) => [
      { metadata: { name: 'win' }, scheduling },
    ]);
    assert.equal(displaced(one, tainted('a', 'b'), { runtimeClasses }).length, 1);
    assert.deepEqual(displaced(one, tainted('a', 'b'), { runtimeClasses, runtimeClassesAfter }), []);
    const [found] = displaced(one, [], { runtimeClasses, runtimeClassesAfter: [] });
    assert.match(found.message, /RuntimeClass would be gone/);
    assert.equal(found.blockedBy, 'RuntimeClass');
  });

  it('counts only the nodes that can run its image', () => {
    const change = {
      before: [windows('old', 17763, []), windows('new', 20348, [])],
      after: [windows('old', 17763)],
      runtimeClasses: [],
    };
    const of = (name, image, rest?) => workload({ ...selecting, container: { image } }, { name, ...rest });
    const found = findDisplaced(
      [
        of('unknown', 'app:1'),
        of('stranded', 'app:ltsc2019'),
        of('newer', 'app:ltsc2022'),
        of('never-ran-there', 'app:ltsc2022', { kind: 'DaemonSet' }),
        of('runs-on-both', 'app:ltsc2019', { runningOn: ['old', 'new'] }),
      ],
      change,
    );
    assert.deepEqual(
      found.map(({ name, lostNodes }) => [name, lostNodes]),
      [['stranded', ['old']]],
    );
    assert.match(found[0].message, /fit no Windows node that can run its image/);
  });
});
