import assert from 'node:assert/strict';
import { workload } from '../../workloads/fixtures.ts';
import { Target } from '../../workloads/migrate.ts';
import { migrateReport } from './report.ts';

const IMAGE = 'registry.example.com/app:1.0';
const UNREAD = { state: 'unknown', reason: 'RegistryRefused', message: 'Log in.' };
const imageFor = (...systems) => ({
  state: 'read',
  digest: '',
  indexed: true,
  platforms: systems.map((os) => ({ os, architecture: 'amd64' })),
});

describe("migrate's summary, of a workload with no sign of Windows", () => {
  const cluster = { runtimeClasses: [{ metadata: { name: 'gvisor' }, handler: 'runsc' }] };
  const MISSING = { runtimeClassName: 'ltsc' };

  for (const [name, spec, reading, isUndecided] of [
    ['an unread image', {}, UNREAD, true],
    ['a missing RuntimeClass', MISSING, undefined, true],
    ['a missing RuntimeClass and an image for both systems', MISSING, imageFor('linux', 'windows'), true],
    ['a missing RuntimeClass and an image for Linux', MISSING, imageFor('linux'), false],
    ['a missing RuntimeClass and spec.os linux', { ...MISSING, os: { name: 'linux' } }, undefined, false],
    ['a RuntimeClass that is there', { runtimeClassName: 'gvisor' }, undefined, false],
    ['no RuntimeClass', {}, undefined, false],
  ]) {
    it(`${isUndecided ? 'asks for a check of' : 'leaves out'} one with ${name}`, () => {
      const readings = reading && new Map([[IMAGE, reading]]);
      const workloads = [workload({ ...spec, container: { image: IMAGE } }, { readings })];
      const report = migrateReport(new Target(26100, []), { workloads, manifests: [], cluster, pools: [] });
      assert.equal(report.summary.undecided.length, isUndecided ? 1 : 0);
      assert.deepEqual(report.findings, []);
    });
  }
});
