// `winpool check` on a cluster, and the workflow that the manual gives for it.
import assert from 'node:assert/strict';
import { copyFile, mkdir, readFile, symlink } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { parse } from 'yaml';
import { checkFiles, lineOf, writeFiles } from './harness/check.ts';
import {
  addNodes,
  applyPool,
  eventually,
  executable,
  inGroup,
  linuxNode,
  OS_TAINT,
  pool,
  readRepoFile,
  reportOf,
  run,
  useCluster,
  userWhoMay,
  windowsDeployment,
  windowsNode,
  winpool,
  yamlOf,
} from './harness/index.ts';

const TEAM = { key: 'team', effect: 'NoSchedule' };
const TOLERANT = { tolerations: [{ operator: 'Exists' }] };
const daemon = (spec) => ({ ...windowsDeployment('agent', spec, { namespace: 'default' }), kind: 'DaemonSet' });
const web = (spec = {}, metadata = {}) =>
  windowsDeployment('web', { nodeSelector: { group: 'a' }, ...spec }, { namespace: 'shop', ...metadata });
const RUNTIME_CLASS = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name: 'win' }, handler: 'h' };
const WIN_A = pool('a', inGroup('a', { taints: [TEAM] }));

describe('winpool check', () => {
  const cluster = useCluster({ reset: false });
  const failures = ({ findings }) =>
    findings
      .filter(({ result }) => result === 'Fail')
      .map(({ name, node, reason, fromFiles }) => `${name ?? node} ${reason}${fromFiles ? '' : ' (not caused)'}`);

  before(async () => {
    const node = (name, group) => windowsNode(name, { labels: { group }, taints: [OS_TAINT] });
    await addNodes(cluster, [linuxNode('linux-1'), node('win-a', 'a'), node('win-b', 'b')]);
    await applyPool(cluster, 'a', inGroup('a'));
    await applyPool(cluster, 'b', inGroup('b', { builds: [2019] }));
    await cluster.createNamespace('shop');
    const broken = windowsDeployment(
      'broken',
      { nodeSelector: { 'kubernetes.io/os': 'windows', group: 'none' } },
      { namespace: 'shop' },
    );
    const classy = windowsDeployment('classy', { ...TOLERANT, runtimeClassName: 'win' }, { namespace: 'shop' });
    await cluster.apply(RUNTIME_CLASS, web(), daemon(), broken, classy);
  });

  it('fails a change that strands live workloads, at the line that does it, with no right to write', async () => {
    const kubeconfig = await userWhoMay(cluster, 'list *', 'get *');
    const report = await checkFiles(cluster, { 'pool.yaml': [WIN_A] }, ['--kubeconfig', kubeconfig]);
    assert.deepEqual([report.code, failures(report)], [1, ['agent Displaced', 'web Displaced']]);
    const [{ file, line }] = report.findings;
    assert.deepEqual([file, line], ['deploy/pool.yaml', lineOf(report, 'pool.yaml', 'taints:')]);
    assert.deepEqual(report.skipped, []);
  });

  it('passes it once the same files fix them, though changes are pending', async () => {
    const report = await checkFiles(cluster, { 'pool.yaml': [WIN_A], 'apps.yaml': [web(TOLERANT), daemon(TOLERANT)] });
    assert.deepEqual([report.code, failures(report), report.pending, report.workloads], [0, [], true, 2]);
  });

  it('fails them once each, in their own file, if the files have them unfixed', async () => {
    const report = await checkFiles(cluster, { 'pool.yaml': [WIN_A], 'apps.yaml': [web(), daemon()] });
    assert.deepEqual(failures(report), ['web Unschedulable', 'agent Displaced']);
    assert.deepEqual(
      report.findings.slice(0, 2).map(({ file }) => file),
      ['deploy/apps.yaml', 'deploy/apps.yaml'],
    );
  });

  it('takes no namesake in another namespace for a fix', async () => {
    const report = await checkFiles(cluster, {
      'a.yaml': [WIN_A, daemon(TOLERANT), web(TOLERANT, { namespace: 'test' })],
    });
    assert.deepEqual(failures(report), ['web Displaced']);
  });

  it('lets a displacement be accepted', async () => {
    const annotations = { 'accept.winpool.dev/Displaced': 'The team has its own agent.' };
    const agent = { ...daemon(), metadata: { name: 'agent', annotations } };
    const { code, accepted } = await checkFiles(cluster, { 'a.yaml': [WIN_A, web(TOLERANT), agent] });
    assert.deepEqual([code, accepted.map(({ name }) => name)], [0, ['agent']]);
  });

  it('fails a RuntimeClass that strands the workloads that name it', async () => {
    const scheduling = { nodeSelector: { group: 'none' } };
    const report = await checkFiles(cluster, { 'class.yaml': [{ ...RUNTIME_CLASS, scheduling }] });
    assert.deepEqual([failures(report), report.findings[0].file], [['classy Displaced'], 'deploy/class.yaml']);
  });

  it('fails a workload that says nothing but the name of a missing RuntimeClass', async () => {
    const bare = web({ runtimeClassName: 'ws2022', nodeSelector: undefined, tolerations: undefined }, { name: 'new' });
    assert.deepEqual(failures(await checkFiles(cluster, { 'a.yaml': [bare] })), ['new Unschedulable']);
  });

  describe('beside the other commands that read a pool in the files', () => {
    const user = web({ runtimeClassName: 'made', nodeSelector: undefined, tolerations: undefined }, { name: 'new' });
    const judge = (args, spec) =>
      reportOf(cluster, [...args, '-f', '-'], { input: yamlOf([pool('new', { priority: 1, ...spec }), user]) });
    const runtimeClass = { name: 'made' };

    it("counts the pool's RuntimeClass, also one that selects by the pool's own label", async () => {
      const matchExpressions = [{ key: 'group', operator: 'In', values: ['a', 'c'] }];
      for (const spec of [inGroup('a'), { nodeSelector: { matchExpressions } }]) {
        for (const command of ['check', 'workloads'])
          assert.deepEqual(failures(await judge([command], { ...spec, runtimeClass })), [], command);
      }
    });

    it("lets migrate see the build that the pool's RuntimeClass selects", async () => {
      const input = yamlOf([pool('new', { builds: [2022], runtimeClass }), user]);
      const args = ['migrate', '--to', '2025', '--no-registry', '-f', '-', '-o', 'json'];
      const [{ pins }] = JSON.parse((await winpool(cluster, args, { input })).stdout).workloads;
      assert.match(JSON.stringify(pins), /RuntimeClass made excludes/);
    });

    it('counts no RuntimeClass of an Audit pool, which makes none', async () => {
      const { findings } = await judge(['workloads'], { mode: 'Audit', runtimeClass });
      assert.match(findings[0].message, /no RuntimeClass made/);
    });

    it('warns of an invalid pool', async () => {
      assert.match((await judge(['workloads'], { mode: 'enforce' })).stderr, /^warning: .*:\d+: .*spec.mode/);
    });
  });

  it('reports old drift, and what a raised floor reveals, and exits 0 even with --strict', async () => {
    const raised = pool('a', inGroup('a', { patchFloors: [{ build: 2022, revision: 9999 }] }));
    const report = await checkFiles(cluster, { 'a.yaml': [raised, pool('b', inGroup('b', { builds: [2019] }))] }, [
      '--strict',
    ]);
    assert.deepEqual(
      [report.code, failures(report)],
      [0, ['win-a RevisionBelowFloor (not caused)', 'win-b BuildNotAllowed (not caused)']],
    );
    assert.equal(report.findings[0].line, lineOf(report, 'a.yaml', 'patchFloors:'));
  });

  it('fails a pool that ties with a live one', async () => {
    const report = await checkFiles(cluster, { 'a.yaml': [pool('rival', inGroup('a'))] });
    assert.deepEqual([report.code, failures(report)], [1, ['win-a NodeConflict']]);
  });

  describe("the manual's workflow", () => {
    let jobs;
    before(() => ({ jobs } = parse(readRepoFile('config/ci/github-workflow.yaml'))));

    /** Runs the job's commands as GitHub would, with no kubeconfig, and gives each one's exit code. */
    async function runJob({ steps }, cwd, secrets = {}) {
      const temp = join(cwd, '.runner');
      await mkdir(temp);
      await symlink(executable, join(temp, 'winpool'));
      const env = {
        ...secrets,
        RUNNER_TEMP: temp,
        GITHUB_ENV: join(temp, 'env'),
        KUBECONFIG: '/nonexistent',
        PATH: temp + delimiter + process.env['PATH'],
      };
      const results = {};
      // packaging.test.ts runs the install.
      for (const { name, run: script } of steps.filter((step) => step.run && step.name !== 'Install winpool')) {
        results[name] = await run('bash', ['-e', '-c', script], { cwd, env });
        const exported = await readFile(env.GITHUB_ENV, 'utf8').catch(() => '');
        for (const [, key, value] of exported.matchAll(/^(\w+)=(.*)$/gm)) env[key] = value;
      }
      return results;
    }

    it('takes a snapshot with the sample role, and refuses a pull request by it', async () => {
      await cluster.kubectl(['apply', '-f', 'config/ci/snapshot-role.yaml']);
      await cluster.kubectl(['create', 'clusterrolebinding', 'ci', '--clusterrole=winpool-snapshot', '--user=ci']);
      await eventually(() => cluster.kubectl(['auth', 'can-i', 'list', 'nodes', '--as=ci']));
      const KUBECONFIG_TEXT = await readFile(cluster.kubeconfigFor(await cluster.user('ci')), 'utf8');
      const scheduled = writeFiles({});
      const { code, stderr } = (await runJob(jobs.snapshot, scheduled, { KUBECONFIG_TEXT }))['Take a snapshot'];
      assert.equal(code, 0, stderr);
      assert.doesNotMatch(stderr, /warning/);

      const cwd = writeFiles({ 'pool.yaml': [WIN_A] });
      await copyFile(join(scheduled, 'cluster.json'), join(cwd, 'cluster.json'));
      const results = await runJob(jobs.check, cwd);
      assert.deepEqual(
        Object.values(results).map((result) => result.code),
        [0, 1, 0],
      );
      assert.match(results['Check'].stdout, /^deploy\/pool.yaml:\d+: Fail Workload\/Displaced: Deployment shop\/web$/m);
      const [{ results: alerts }] = JSON.parse(await readFile(join(cwd, 'winpool.sarif'), 'utf8')).runs;
      assert.deepEqual(
        [alerts[0].level, alerts[0].locations[0].physicalLocation.artifactLocation.uri],
        ['error', 'deploy/pool.yaml'],
      );
    });

    it('checks offline until there is a snapshot', async () => {
      const results = await runJob(jobs.check, writeFiles({ 'a.yaml': [WIN_A, web(TOLERANT)] }));
      assert.deepEqual(
        Object.values(results).map((result) => result.code),
        [0, 0, 0],
      );
      assert.match(results['Check'].stdout, /^Offline, the cluster is assumed to have:$/m);
    });
  });
});
