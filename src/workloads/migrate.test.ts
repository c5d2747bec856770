import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { BUILD_LABEL, OS_LABEL } from '../api/names.ts';
import { findingsOf, linux, ON_WINDOWS, verdicts, windows, workload } from './fixtures.ts';
import { judgeMove, Target } from './migrate.ts';

const IMAGE = 'registry.example.com/app:1.0';
const platform = (build) => ({
  os: build ? 'windows' : 'linux',
  architecture: 'amd64',
  osVersion: build && `10.0.${build}.1`,
});
/** A build of 0 is Linux. */
const index = (...builds) => ({ state: 'read', digest: '', indexed: true, platforms: builds.map(platform) });
const plain = (build) => ({ ...index(build), indexed: false });
const UNREAD = { state: 'unknown', reason: 'RegistryRefused', message: 'Log in.' };
const HOST_PROCESS = { hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } };
const read = (spec, reading, image = IMAGE) =>
  workload({ ...spec, container: { image } }, { readings: reading && new Map([[image, reading]]) });
const on = (node, runtime, runtimeVersion) => ({ ...node, runtime, runtimeVersion });

describe('moving a workload to 2025', () => {
  const classOf = (name, build, handler = 'runhcs-wcow-process') => ({
    metadata: { name },
    handler,
    scheduling: { nodeSelector: build ? { [BUILD_LABEL]: `10.0.${build}` } : {} },
  });
  const runtimeClasses = [classOf('old', 17763), classOf('new', 26100), classOf('vm', 0, 'runhcs-wcow-hypervisor')];
  const old = windows('old', 17763, [], { group: 'old', disk: 'ssd' });
  const both = [old, windows('new', 26100, [], { group: 'new', disk: 'ssd' })];
  const pinned = (key, value) => ({ nodeSelector: { [OS_LABEL]: 'windows', [key]: value } });
  const anyOf = (...tests) => ({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: tests.map(([operator, value]) => ({
            matchExpressions: [{ key: BUILD_LABEL, operator, values: [value] }],
          })),
        },
      },
    },
  });
  const judge = (one, nodes = both) => judgeMove(one, new Target(26100, nodes), { runtimeClasses });
  const ANY = index(17763, 26100);

  for (const [name, one, verdict, nodes] of [
    ['a 2022 image', read({}, plain(20348)), 'Ready'],
    ['a 2019 image, pinned too', read(pinned(BUILD_LABEL, '10.0.17763'), plain(17763)), 'NeedsRebuild'],
    ['a Linux image', read({}, index(0)), 'NeedsRebuild'],
    ['an unread image, pinned too', read(pinned(BUILD_LABEL, '10.0.17763'), UNREAD), 'Unknown'],
    [
      'a 2022 entry under containerd 1.7.5',
      read({}, index(20348)),
      'NeedsRebuild',
      [on(both[1], 'containerd', '1.7.5')],
    ],
    [
      '2019 and 2022 entries under Docker',
      read({}, index(17763, 20348)),
      'NeedsRebuild',
      [on(both[1], 'docker', '25.0.8')],
    ],
    ['a HostProcess image with no index', read(HOST_PROCESS, plain(17763)), 'Ready'],
    ['a HostProcess index without the target', read(HOST_PROCESS, index(17763)), 'NeedsRebuild'],
    ['Hyper-V isolation', read({ runtimeClassName: 'vm' }, plain(17763)), 'Ready'],
    ['a build selector, with no new node yet', read(pinned(BUILD_LABEL, '10.0.17763'), ANY), 'NeedsSelector', [old]],
    ["AKS's os-sku", read(pinned('kubernetes.azure.com/os-sku', 'Windows2019'), ANY), 'NeedsSelector', [old]],
    ['a label of the old nodes', read(pinned('group', 'old'), ANY), 'NeedsSelector'],
    ['a label of both', read(pinned('disk', 'ssd'), ANY), 'Ready'],
    ['a label that new nodes may yet have', read(pinned('disk', 'ssd'), ANY), 'Ready', [old]],
    ['an affinity against it', read(anyOf(['In', '10.0.17763'], ['NotIn', '10.0.26100']), ANY), 'NeedsSelector'],
    ['an affinity with a term for it', read(anyOf(['In', '10.0.17763'], ['In', '10.0.26100']), ANY), 'Ready'],
    ['an old RuntimeClass', read({ runtimeClassName: 'old' }, ANY), 'NeedsSelector'],
    ['a RuntimeClass that is not there', read({ runtimeClassName: 'gone' }, ANY), 'Unknown'],
    ['an old nodeName', read({ nodeName: 'old' }, ANY), 'NeedsSelector'],
    ['only a 2019 tag', read({}, undefined, 'app:ltsc2019'), 'NeedsRebuild'],
    ['only a 2022 tag', read({}, undefined, 'app:ltsc2022'), 'Ready'],
    ['only a plain tag', read({}, undefined), 'Unknown'],
  ]) {
    it(`with ${name} is ${verdict}`, () => assert.equal(judge(one, nodes).verdict, verdict));
  }

  it('is Ready once the lines of its fix are set', () => {
    for (const spec of [
      pinned(BUILD_LABEL, '10.0.17763'),
      pinned('group', 'old'),
      anyOf(['In', '10.0.17763']),
      { runtimeClassName: 'old' },
    ]) {
      const lines = parse(judge(read(spec, ANY)).fix);
      assert.equal(judge(read({ ...spec, ...lines }, ANY)).verdict, 'Ready', JSON.stringify(lines));
    }
  });
});

describe("a registry's word in a review", () => {
  const mixed = [windows('a', 17763), windows('b', 20348), linux('l')];
  const untainted = [windows('b', 20348, []), linux('l')];
  for (const [name, one, expected, nodes = mixed] of [
    ['fails a plain tag that is for one build', read(ON_WINDOWS, plain(17763)), ['BuildMismatch']],
    ['clears a plain tag that is for both', read(ON_WINDOWS, index(17763, 20348)), []],
    ['clears a tag that names one build', read(ON_WINDOWS, index(17763, 20348), 'app:ltsc2019'), []],
    ['clears a tag that looks like Linux', read(ON_WINDOWS, index(17763, 20348), 'app:alpine'), []],
    ['clears a Linux image that looks like Windows', read({}, index(0), 'app:ltsc2019'), []],
    ['clears an image for either system', read({}, index(0, 20348)), [], untainted],
    ['fails that one on a build that it lacks', read({}, index(0, 17763)), ['BuildMismatch'], untainted],
    ['fails a Linux image that selects Windows', read(ON_WINDOWS, index(0)), ['WrongOS'], [mixed[1]]],
    ['fails a Windows image that selects nothing', read({}, plain(20348)), ['WrongOS', 'Unschedulable']],
    [
      'fails a HostProcess index that lacks a build',
      read({ ...ON_WINDOWS, ...HOST_PROCESS }, index(17763)),
      ['BuildMismatch'],
    ],
    [
      'clears a HostProcess image with no index',
      read({ ...ON_WINDOWS, ...HOST_PROCESS }, plain(17763), 'app:ltsc2019'),
      [],
    ],
    ['is Unknown when there is none', read(ON_WINDOWS, UNREAD), ['ImageUnknown'], [mixed[1]]],
  ]) {
    it(name, () => assert.deepEqual(verdicts(findingsOf(one, nodes)), expected));
  }

  it('blames the runtime where a current one would take the image', () => {
    const [finding] = findingsOf(read(ON_WINDOWS, index(20348)), [on(windows('c', 26100), 'containerd', '1.7.5')]);
    assert.match(`${finding.message} ${finding.fix}`, /containerd 1.7.5 takes no entry.*Upgrade/);
  });
});

describe('the fix for an image that runs on Linux, and lacks a Windows build', () => {
  const nodes = [windows('win', 20348, []), windows('old', 17763, []), linux('l')];
  const nodeSelectorTerms = [{ matchExpressions: [{ key: OS_LABEL, operator: 'In', values: ['linux', 'windows'] }] }];
  const both = {
    affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
  };

  for (const kind of ['DaemonSet', 'Deployment']) {
    it(`keeps a ${kind} for both systems on both`, () => {
      const [{ problem, fix }] = findingsOf({ ...read(both, index(0, 17763)), kind }, nodes);
      assert.deepEqual([problem, parse(fix)], ['BuildMismatch', null]);
      assert.match(fix, /variant for Windows Server 2022 too/);
    });
  }

  it('does not move to Windows a workload that never asked for it', () => {
    const [{ fix }] = findingsOf(read({}, index(0, 17763)), nodes);
    assert.deepEqual(parse(fix), { nodeSelector: { [OS_LABEL]: 'linux' } });
  });

  it('asks for a variant too when a Linux node cannot pull it', () => {
    const failures = [{ node: 'l', reason: 'Failed', message: 'no match for platform in manifest: not found' }];
    const [{ fix }] = findingsOf(workload(both, { failures }), nodes);
    assert.equal(parse(fix), null);
  });
});
