// `--offline`, through the built executable, with no cluster and no kubeconfig.
import assert from 'node:assert/strict';
import { linuxNode, pool, windowsDeployment, windowsNode, winpool } from './harness/index.ts';
import { checkFiles, lineOf, writeFiles } from './harness/check.ts';

const OS = 'kubernetes.io/os';
const BUILD = 'node.kubernetes.io/windows-build';
const TAINTED = { taints: [{ key: 'team', value: 'a', effect: 'NoSchedule' }] };
const selecting = (name, labels) => windowsDeployment(name, { nodeSelector: { [OS]: 'windows', ...labels } });
const anywhere = windowsDeployment('nginx', { nodeSelector: undefined, tolerations: undefined });
const offline = (files, ...args) => checkFiles(undefined, files, ['--offline', ...args]);

describe('winpool check --offline', () => {
  it('assumes a Linux node and three untainted Windows ones, and says so', async () => {
    const { code, found, offline: said, pending } = await offline({ 'a.yaml': [anywhere] });
    assert.deepEqual([code, found, pending], [1, ['nginx Fail WrongOS'], null]);
    assert.deepEqual(said.assumed.slice(0, 4), [
      'assumed-linux: Linux, with no taint',
      'assumed-2019: Windows Server 2019, with no taint',
      'assumed-2022: Windows Server 2022, with no taint',
      'assumed-2025: Windows Server 2025, with no taint',
    ]);
    assert.match(said.notChecked.join(), /workloads that are not in the files/);
  });

  it("judges workloads by the files' pools, their builds, marks and RuntimeClasses", async () => {
    const spec = {
      ...TAINTED,
      builds: [2022],
      labels: { tier: 'gold' },
      runtimeClass: {},
      patchFloors: [{ build: 2022, revision: 9999 }],
    };
    const workloads = [
      anywhere,
      windowsDeployment('by-class', { runtimeClassName: 'win', nodeSelector: { tier: 'gold' } }),
      windowsDeployment('intolerant'),
      windowsDeployment('other-build', { runtimeClassName: 'win', nodeSelector: { [BUILD]: '10.0.17763' } }),
      windowsDeployment('no-such-label', { runtimeClassName: 'win', nodeSelector: { teir: 'gold' } }),
    ];
    const report = await offline({ 'pool.yaml': [pool('win', spec)], 'apps.yaml': workloads });
    assert.deepEqual(report.found, [
      'intolerant Fail Unschedulable',
      'other-build Fail Unschedulable',
      'no-such-label Fail Unschedulable',
    ]);
    const [{ file, line }] = report.findings;
    assert.deepEqual([file, line], ['deploy/apps.yaml', lineOf(report, 'apps.yaml', 'name: intolerant') - 3]);
  });

  it('takes the Nodes in the files, and reports their drift without failing for it', async () => {
    const nodes = [windowsNode('win-1', { labels: { zone: 'a' } }), linuxNode('linux-1')];
    const floor = pool('all', { builds: [2022], patchFloors: [{ build: 2022, revision: 9999 }] });
    const report = await offline({ 'nodes.yaml': nodes, 'more.yaml': [floor, selecting('app', { zone: 'a' })] });
    assert.deepEqual(
      [report.code, report.findings.filter(({ result }) => result === 'Fail').map(({ node, check }) => [node, check])],
      [0, [['win-1', 'PatchLevel']]],
    );
  });

  it('fails no workload for what only the real cluster knows, and names it', async () => {
    const files = {
      'a.yaml': [
        pool('all', { builds: [2022] }),
        selecting('zoned', { 'topology.kubernetes.io/zone': 'a' }),
        windowsDeployment('classy', { runtimeClassName: 'elsewhere' }),
        windowsDeployment('sandboxed', { runtimeClassName: 'gvisor', nodeSelector: undefined, tolerations: undefined }),
        windowsDeployment('gmsa', { securityContext: { windowsOptions: { gmsaCredentialSpecName: 'web' } } }),
      ],
    };
    const { code, found, offline: said } = await offline(files, '--strict');
    assert.deepEqual([code, found], [0, []]);
    assert.match(
      said.notChecked.join('\n'),
      /zoned \(deploy\/a.yaml:\d+\) can land: .*zone\n.*classy .*no RuntimeClass elsewhere/,
    );
  });

  it('fails an invalid pool and a conflict, each at its line', async () => {
    const runtimeClass = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name: 'a' }, handler: 'h' };
    const report = await offline({
      'bad.yaml': [pool('bad', { priority: 1, taints: [{ key: 'k', effect: 'Never' }] })],
      'tie.yaml': [
        pool('a', { builds: [2022], runtimeClass: {} }),
        pool('b', { builds: [2022], nodeSelector: { matchLabels: { x: 'y' } } }),
        runtimeClass,
      ],
    });
    assert.equal(report.code, 1);
    assert.deepEqual(
      report.findings.map(({ reason, file, line }) => [reason, file, line]),
      [
        ['InvalidSpec', 'deploy/bad.yaml', lineOf(report, 'bad.yaml', 'effect: Never')],
        ['RuntimeClassConflict', 'deploy/tie.yaml', lineOf(report, 'tie.yaml', 'runtimeClass:')],
        ['NodeConflict', 'deploy/tie.yaml', lineOf(report, 'tie.yaml', 'nodeSelector:')],
      ],
    );
  });

  it('checks custom resources or names them, and honours acceptances', async () => {
    const rollout = { ...anywhere, apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' };
    const files = { 'a.yaml': [rollout, { apiVersion: 'kafka.example/v1', kind: 'Kafka', metadata: { name: 'k' } }] };
    const entry = { kind: 'Rollout', namespace: 'shop', name: 'nginx', problem: 'WrongOS', reason: 'Upstream knows.' };
    const accept = [
      '--accept',
      `${writeFiles({ 'ok.yaml': [[entry, { ...entry, name: 'gone' }]] })}/deploy/ok.yaml`,
      '-n',
      'shop',
    ];
    const { code, found, accepted, unchecked, unusedAcceptances } = await offline(files, ...accept);
    assert.deepEqual([code, found, accepted[0].name, unchecked[0].kind], [0, [], 'nginx', 'Kafka']);
    assert.deepEqual(
      unusedAcceptances.map(({ name }) => name),
      ['gone'],
    );
    assert.equal((await offline(files, ...accept, '--no-accept')).code, 1);
  });

  it('prints where each finding is and what was assumed, as `workloads -f` does too', async () => {
    const cwd = writeFiles({ 'a.yaml': [windowsDeployment('app'), pool('all', TAINTED)] });
    for (const [command, finding] of [
      ['check', /^deploy\/a.yaml:1: Fail Workload\/Unschedulable: Deployment default\/app$/m],
      ['workloads', /^Fail Unschedulable: Deployment default\/app \(deploy\/a.yaml:1\)$/m],
    ]) {
      const { code, stdout, stderr } = await winpool(undefined, [command, '-f', 'deploy', '--offline'], { cwd });
      assert.deepEqual([code, stderr], [1, '']);
      assert.match(stdout, finding);
      assert.match(stdout, /assumed-all-2022: Windows Server 2022, with .*team=a:NoSchedule[^]*Not checked offline:/);
    }
  });

  it('lets migrate judge files too, and counts no made-up node as one to drain', async () => {
    const cwd = writeFiles({ 'a.yaml': [windowsDeployment('app'), pool('all', TAINTED)] });
    const args = ['migrate', '--to', '2025', '-f', 'deploy', '--offline', '--no-registry', '-o', 'json'];
    const { stdout, stderr } = await winpool(undefined, args, { cwd });
    const { workloads, summary } = JSON.parse(stdout);
    assert.deepEqual([workloads.map(({ name }) => name), summary.oldNodes], [['app'], undefined]);
    assert.match(stderr, /the files have no Node, so the old nodes are not counted/);
  });

  it('exits 2 for an invalid pool in the commands that only assume nodes from it', async () => {
    const cwd = writeFiles({ 'a.yaml': [windowsDeployment('app'), pool('all', { ...TAINTED, mode: 'enforce' })] });
    for (const command of [['workloads'], ['migrate', '--to', '2025', '--no-registry']]) {
      const { code, stderr } = await winpool(undefined, [...command, '-f', 'deploy', '--offline'], { cwd });
      assert.equal(code, 2);
      assert.match(stderr, new RegExp(`deploy/a.yaml:${lineOf({ cwd }, 'a.yaml', 'mode:')}: spec.mode`));
    }
  });

  it('exits 2 for flags that contradict each other, and says how to do without a cluster', async () => {
    const cwd = writeFiles({ 'a.yaml': [anywhere] });
    for (const [args, message] of [
      [['check', '-f', 'deploy', '--offline', '--snapshot', 'x'], /cannot be used with/],
      [['workloads', '--offline'], /--offline needs -f/],
      [['check', '-f', 'deploy'], /No cluster is configured[^]*--snapshot FILE or --offline/],
    ]) {
      const { code, stderr } = await winpool(undefined, args, { cwd });
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
  });
});
