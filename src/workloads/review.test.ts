import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parse } from 'yaml';
import { OS_TAINT } from '../model/taint.ts';
import { findingsOf, linux, ON_LINUX, ON_WINDOWS, verdicts, windows, workload } from './fixtures.ts';

const OS = 'kubernetes.io/os';
const BUILD = 'node.kubernetes.io/windows-build';
const OPENSHIFT = { key: 'os', value: 'Windows', effect: 'NoSchedule' };
const GKE = { key: 'node.kubernetes.io/os', value: 'windows', effect: 'NoSchedule' };
const TAINTED = [linux('linux'), windows('win')];
const BARE = [linux('linux'), windows('win', 20348, [])];
const MIXED = [...TAINTED, windows('old', 17763)];
const CLASSES = [
  {
    metadata: { name: 'ws2022' },
    handler: 'runhcs-wcow-process',
    scheduling: { ...ON_WINDOWS, nodeSelector: { [OS]: 'windows', [BUILD]: '10.0.20348' } },
  },
  { metadata: { name: 'isolated' }, handler: 'runhcs-wcow-hypervisor', scheduling: ON_WINDOWS },
  { metadata: { name: 'gold' }, handler: 'h', scheduling: { nodeSelector: { tier: 'gold' } } },
];

const image = (name) => ({ container: { image: name } });
const onWindows = (spec) => ({ ...ON_WINDOWS, ...spec });
const context = (securityContext) => onWindows({ container: { securityContext } });
const affinity = (...matchExpressions) => ({
  affinity: {
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } },
  },
});
const daemon = { kind: 'DaemonSet' };
const everything = { tolerations: [{ operator: 'Exists' }] };

describe('reviewing workloads', () => {
  for (const [title, one, nodes, expected, says] of [
    ['a Linux chart kept off by the taint', workload({}), TAINTED, []],
    ['a Linux chart and no taint', workload({}), BARE, ['WrongOS'], /can be scheduled to the Windows node win/],
    [
      'a Linux chart kept off only while the node starts',
      workload({}),
      [windows('win', 20348, [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }])],
      ['WrongOS'],
    ],
    ['a DaemonSet that tolerates everything', workload(everything, daemon), TAINTED, ['WrongOS']],
    ['the same with an OS selector', workload({ ...everything, ...ON_LINUX }, daemon), TAINTED, []],
    ['the same, seen running on both', workload(everything, { ...daemon, runningOn: ['linux', 'win'] }), TAINTED, []],
    [
      'one that names both systems',
      workload({ ...everything, ...affinity({ key: OS, operator: 'In', values: ['linux', 'windows'] }) }),
      TAINTED,
      [],
    ],
    ['one that shuns Windows', workload(affinity({ key: OS, operator: 'NotIn', values: ['windows'] })), BARE, []],
    ['spec.os alone', workload({ os: { name: 'windows' } }), BARE, ['WrongOS'], /does not heed spec\.os/],
    ['a Windows image with no selector', workload(image('app:ltsc2022')), TAINTED, ['WrongOS', 'Unschedulable']],
    [
      'a selector of a Windows pool',
      workload({ nodeSelector: { pool: 'a' } }),
      [linux('linux'), windows('win', 20348, [], { pool: 'a' })],
      [],
    ],
    [
      'the word windows in a tag, and nothing else',
      workload(image('app:1.0-windows')),
      BARE,
      ['WrongOS'],
      /It is for Windows/,
    ],
    ['that word against a Linux selector', workload({ ...ON_LINUX, ...image('api:fix-windows-paths') }), TAINTED, []],
    [
      'that word against pods running on Linux',
      workload(image('api:fix-windows-paths'), { runningOn: ['linux'] }),
      TAINTED,
      [],
    ],
    ['a good Windows workload', workload(ON_WINDOWS), TAINTED, []],
    [
      'Windows in capitals',
      workload(onWindows({ nodeSelector: { [OS]: 'Windows' } })),
      TAINTED,
      ['Unschedulable'],
      /letter case/,
    ],
    [
      "OpenShift's capital",
      workload(ON_WINDOWS),
      [windows('win', 20348, [OPENSHIFT])],
      ['Unschedulable'],
      /os=Windows.*letter case/,
    ],
    [
      'a build that is gone',
      workload(onWindows({ nodeSelector: { [BUILD]: '10.0.17763' } })),
      TAINTED,
      ['Unschedulable'],
      /builds: 10\.0\.20348/,
    ],
    ['no Windows node', workload(ON_WINDOWS), [linux('linux')], ['Unschedulable'], /no Windows node/],
    ['a RuntimeClass', workload({ runtimeClassName: 'ws2022' }), MIXED, []],
    [
      'a RuntimeClass on a DaemonSet',
      workload({ runtimeClassName: 'ws2022' }, daemon),
      MIXED,
      ['Unschedulable'],
      /without its RuntimeClass's tolerations/,
    ],
    [
      'a missing RuntimeClass',
      workload({ runtimeClassName: 'windows-2019' }),
      MIXED,
      ['Unschedulable'],
      /no RuntimeClass windows-2019/,
    ],
    [
      'a missing RuntimeClass, and no sign of an OS',
      workload({ runtimeClassName: 'ws2025' }),
      MIXED,
      ['Unschedulable'],
      /no RuntimeClass ws2025/,
    ],
    [
      'the same in the template of a controller that has pods',
      workload({ runtimeClassName: 'ws2025' }, { basis: 'rollout' }),
      MIXED,
      ['Unschedulable'],
    ],
    [
      'a missing RuntimeClass for both systems',
      workload({ runtimeClassName: 'any', ...affinity({ key: OS, operator: 'In', values: ['linux', 'windows'] }) }),
      MIXED,
      ['Unschedulable'],
    ],
    ['a missing RuntimeClass for Linux', workload({ runtimeClassName: 'gvisor', ...ON_LINUX }), MIXED, []],
    [
      'a RuntimeClass against the selector, and no sign of an OS',
      workload({ runtimeClassName: 'gold', nodeSelector: { tier: 'silver' } }),
      MIXED,
      ['Unschedulable'],
      /differ on tier/,
    ],
    [
      'a RuntimeClass against the selector',
      workload({ runtimeClassName: 'ws2022', nodeSelector: { [BUILD]: '10.0.17763' } }),
      MIXED,
      ['Unschedulable'],
      /differ on/,
    ],
    [
      'ltsc2022 within reach of 2019',
      workload(onWindows(image('app:ltsc2022'))),
      MIXED,
      ['BuildMismatch'],
      /Windows Server 2019 node old/,
    ],
    ['ltsc2022 on 2022 and 2025', workload(onWindows(image('app:ltsc2022'))), [...TAINTED, windows('new', 26100)], []],
    ['ltsc2025 on 2022', workload(onWindows(image('app:ltsc2025'))), TAINTED, ['BuildMismatch']],
    [
      'an init container of another build',
      workload(onWindows({ initContainers: [{ name: 'init', image: 'init:ltsc2019' }] })),
      TAINTED,
      ['BuildMismatch'],
    ],
    ['an unknown build on mixed builds', workload(ON_WINDOWS), MIXED, ['Warn UnpinnedBuild']],
    ['the same, seen running on each', workload(ON_WINDOWS, { runningOn: ['old', 'win'] }), MIXED, []],
    [
      'HostProcess on mixed builds',
      workload({ ...context({ windowsOptions: { hostProcess: true } }), hostNetwork: true }),
      MIXED,
      [],
    ],
    [
      'Hyper-V',
      workload({ runtimeClassName: 'isolated', ...image('app:ltsc2019') }),
      TAINTED,
      ['Warn UnsupportedField'],
      /Hyper-V/,
    ],
    [
      'runAsUser',
      workload(onWindows({ securityContext: { runAsUser: 0 } })),
      TAINTED,
      ['Warn UnsupportedField'],
      /securityContext\.runAsUser/,
    ],
    [
      'a read-only root',
      workload(context({ readOnlyRootFilesystem: true })),
      TAINTED,
      ['Warn UnsupportedField'],
      /containers\[app\]/,
    ],
    ['a Linux setting that is off', workload(context({ privileged: false })), TAINTED, ['Warn UnsupportedField']],
    [
      'the same under spec.os',
      workload({ ...context({ privileged: false }), os: { name: 'windows' } }),
      TAINTED,
      ['UnsupportedField'],
      /API server refuses/,
    ],
    ['hostNetwork', workload(onWindows({ hostNetwork: true })), TAINTED, ['Warn UnsupportedField']],
    [
      'Linux settings on Linux',
      workload({ securityContext: { runAsUser: 1 }, container: { resources: {} } }),
      TAINTED,
      [],
    ],
    [
      'a user principal name',
      workload(context({ windowsOptions: { runAsUserName: 'app@example.com' } })),
      TAINTED,
      ['Identity'],
      /cannot contain @/,
    ],
    [
      'an administrator that may not be root',
      workload({
        ...context({ windowsOptions: { runAsUserName: 'containerADMINISTRATOR' } }),
        securityContext: { runAsNonRoot: true },
      }),
      TAINTED,
      ['Identity'],
    ],
    [
      'a container that overrides the administrator',
      workload({
        ...context({ windowsOptions: { runAsUserName: 'ContainerUser' } }),
        securityContext: { runAsNonRoot: true, windowsOptions: { runAsUserName: 'ContainerAdministrator' } },
      }),
      TAINTED,
      [],
    ],
    [
      'no memory limit',
      workload(onWindows({ container: { resources: { limits: { cpu: 1 } } } })),
      TAINTED,
      ['Warn NoLimits'],
      /no memory limit/,
    ],
    [
      'the beta label',
      workload({ nodeSelector: { 'beta.kubernetes.io/os': 'linux' } }),
      TAINTED,
      ['Warn LegacySelector'],
    ],
  ] as const) {
    it(`finds ${expected.join(' and ') || 'nothing'} in ${title}`, () => {
      const findings = findingsOf(one, nodes, { runtimeClasses: CLASSES });
      assert.deepEqual(verdicts(findings), expected);
      if (says) assert.match(findings[0].message, says);
    });
  }

  it('claims nothing about what it could not read', () => {
    assert.deepEqual(
      findingsOf(workload({ runtimeClassName: 'windows-2019' }), BARE, { runtimeClasses: undefined }),
      [],
    );
    assert.deepEqual(findingsOf(workload(ON_WINDOWS), [], { fleet: undefined }), []);
  });

  it('corrects a build selector to the build that it means, and asks for a new image if there is none', () => {
    const nodes = [windows('old', 17763), windows('win'), windows('new', 26100)];
    const fixFor = (value) => findingsOf(workload(onWindows({ nodeSelector: { [BUILD]: value } })), nodes)[0].fix;
    for (const value of ['20348', '2022', 'ltsc2022', '10.0.20348.2762']) {
      assert.equal(parse(fixFor(value)).nodeSelector[BUILD], '10.0.20348', value);
      assert.doesNotMatch(fixFor(value), /image/);
    }
    assert.match(fixFor('10.0.19041'), /Use an image built for Windows Server/);
  });

  it('never advises tolerating a quarantine', () => {
    const nodes = [windows('win', 20348, [GKE, { key: 'winpool.dev/quarantined', effect: 'NoSchedule' }])];
    const [{ fix }] = findingsOf(workload(ON_WINDOWS), nodes);
    assert.deepEqual(parse(fix).tolerations, [OS_TAINT, { ...GKE, operator: 'Equal' }]);
  });

  it('keeps text from the cluster inside the comment or the value that it belongs to', () => {
    const nodes = [windows('win', 20348, [{ key: 'on', value: '123', effect: 'NoSchedule' }])];
    const [{ fix }] = findingsOf(workload({ nodeSelector: { [OS]: 'windows', 'a\nhostPID: true': 'x' } }), nodes);
    assert.deepEqual(parse(fix, { version: '1.1' }), {
      nodeSelector: { [OS]: 'windows' },
      tolerations: [{ key: 'on', operator: 'Equal', value: '123', effect: 'NoSchedule' }],
    });
  });

  it('gives lines that make the failures go away', () => {
    const taints = fc.subarray([GKE, { key: 'team', effect: 'NoExecute' }]);
    const node = fc.tuple(
      fc.constantFrom(17763, 20348, 26100),
      fc.subarray([OS_TAINT, OPENSHIFT], { maxLength: 1 }),
      taints,
    );
    const spec = fc.record({
      nodeSelector: fc.record(
        {
          [OS]: fc.constantFrom('windows', 'Windows'),
          [BUILD]: fc.constantFrom('10.0.17763', '10.0.19041', '10.0.20348'),
        },
        { requiredKeys: [] },
      ),
      tolerations: fc.subarray([OS_TAINT, GKE, { operator: 'Exists' }]),
      container: fc.constantFrom({}, { image: 'app:ltsc2019' }, { image: 'app:ltsc2022' }),
    });
    let fixed = 0;
    const property = fc.property(fc.array(node, { minLength: 1, maxLength: 4 }), spec, (shapes, start) => {
      const nodes = [
        linux('linux'),
        ...shapes.map(([build, os, more], index) => windows(`win-${index}`, build, [...os, ...more])),
      ];
      const failures = (one) => findingsOf(workload(one), nodes).filter(({ result }) => result === 'Fail');
      const [first] = failures(start);
      if (!first || first.fix.includes('se an image built for')) return;
      // Each field replaces the one that is there, as it does when it is pasted.
      const mended = { ...start, ...parse(first.fix) };
      assert.deepEqual(failures(mended), []);
      fixed++;
    });
    fc.assert(property, { seed: 6, numRuns: 1000 });
    assert.ok(fixed > 300, `only ${fixed} cases had a fix`);
  });
});
