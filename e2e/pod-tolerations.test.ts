// The pod-tolerations option, with the real scheduler and the real controllers of DaemonSets and Deployments.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { podTemplateSchema } from '../src/workloads/pod-spec.ts';
import { withPodTolerations } from '../src/workloads/pod-tolerations.ts';
import { newWorkload } from '../src/workloads/workload.ts';
import {
  addNodes,
  appsWorkload,
  DEFAULT_PODS,
  eventually,
  jsonListOf,
  linuxNode,
  OS_TAINT,
  pool,
  QUARANTINE_TAINT,
  repoRoot,
  useCluster,
  windowsNode,
  winpool,
} from './harness/index.ts';
import { overlay } from './harness/manifests.ts';

const OS = 'kubernetes.io/os';
const BUILD = 'node.kubernetes.io/windows-build';
const DAEMON_SETS = '/apis/apps/v1/namespaces/default/daemonsets';
const POLICY = '/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies/winpool-pod-tolerations';
const WINDOWS = { nodeSelector: { [OS]: 'windows' } };
const WINDOWS_NODES = ['gated', 'quarantined', 'win'];

const containers = [{ name: 'app', image: 'app', resources: { limits: { cpu: '1m', memory: '1Mi' } } }];
const pod = (name, spec) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name }, spec: { containers, ...spec } });
const controller = (kind, name, spec) => appsWorkload(kind, name, { containers, ...spec });

const tests = fc.oneof(
  fc.record({
    key: fc.constantFrom(OS, 'beta.kubernetes.io/os', 'team'),
    operator: fc.constantFrom('In', 'NotIn'),
    values: fc.subarray(['windows', 'linux'], { minLength: 1 }),
  }),
  fc.record({ key: fc.constantFrom(OS, BUILD), operator: fc.constantFrom('Exists', 'DoesNotExist') }),
);
const generatedSpec = fc.record(
  {
    os: fc.constantFrom(undefined, { name: 'windows' }, { name: 'linux' }),
    nodeSelector: fc.constantFrom(
      {},
      { [OS]: 'windows' },
      { [OS]: 'linux' },
      { 'beta.kubernetes.io/os': 'windows' },
      { [BUILD]: '10.0.20348' },
    ),
    affinity: fc
      .array(fc.record({ matchExpressions: fc.array(tests, { maxLength: 2 }) }), { minLength: 1, maxLength: 2 })
      .map((nodeSelectorTerms) => ({
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
      })),
    tolerations: fc.subarray(
      [
        { operator: 'Exists' },
        { operator: 'Exists', effect: 'NoExecute' },
        { key: 'os', value: 'windows' },
        { key: 'os', value: 'Windows', effect: 'NoSchedule' },
        { key: 'winpool.dev/quarantined', operator: 'Exists' },
        { key: 'team', operator: 'Exists' },
      ],
      { maxLength: 2 },
    ),
  },
  { requiredKeys: [] },
);

describe('the pod-tolerations option', () => {
  const cluster = useCluster({
    install: false,
    reset: false,
    audit: false,
    scheduler: true,
    featureGates: { MutatingAdmissionPolicy: true },
    apiServerFlags: [
      '--runtime-config=admissionregistration.k8s.io/v1beta1=true',
      // Without it, a pod can reach the policy with no list of tolerations at all.
      '--disable-admission-plugins=DefaultTolerationSeconds',
    ],
  });
  const admitted = (path, object) => cluster.api.create(`${path}?dryRun=All`, object);
  const report = async (args, ...items) => {
    const input = jsonListOf(items);
    const { code, stdout, stderr } = await winpool(cluster, [...args, '-o', 'json'], { input });
    assert.ok(stdout, stderr);
    const json = JSON.parse(stdout);
    const found = json.findings
      .filter(({ kind }) => kind)
      .map(({ name, problem, reason }) => `${name} ${problem ?? reason}`);
    return { ...json, code, found };
  };
  const landsOn = (name, expected) =>
    eventually(
      async () => {
        const pods = await cluster.api.list(`${DEFAULT_PODS}?labelSelector=name=${name}`);
        assert.deepEqual(new Set(pods.map(({ spec }) => spec.nodeName)), new Set(expected));
      },
      { timeoutMs: 90_000 },
    );

  before(async () => {
    await cluster.startControllers('daemonset', 'deployment', 'replicaset');
    await addNodes(cluster, [linuxNode('linux'), windowsNode('bare')]);
    await cluster.apply(controller('DaemonSet', 'early', WINDOWS), controller('Deployment', 'shop', WINDOWS));
    await landsOn('shop', ['bare']);
    await cluster.install(overlay(['pod-tolerations-v1beta1']));
    await eventually(async () => assert.ok((await admitted(DEFAULT_PODS, pod('a', WINDOWS))).spec.tolerations));
  });

  it('leaves a plan only the DaemonSets that need one update', async () => {
    const { found, findings, podTolerations } = await report(['plan', '-f', '-'], pool('all'));
    assert.deepEqual(found, ['early Displaced']);
    assert.deepEqual(podTolerations, { daemonSetsToUpdate: [{ namespace: 'default', name: 'early' }] });
    assert.match(findings.find(({ kind }) => kind).fix, /kubectl -n default rollout restart daemonset early/);
  });

  it('lets unedited workloads pass check, and names a DaemonSet that applying them may not update', async () => {
    const files = [controller('Deployment', 'web', WINDOWS), controller('DaemonSet', 'early', WINDOWS)];
    const waiting = { daemonSetsToUpdate: [{ namespace: 'default', name: 'early' }] };
    const { code, found, findings, podTolerations } = await report(['check', '-f', '-'], pool('all'), ...files);
    assert.deepEqual([code, found, podTolerations], [0, ['early Displaced'], waiting]);
    assert.match(findings.find(({ kind }) => kind).fix, /rollout restart daemonset early/);
    assert.equal((await report(['check', '-f', '-', '--strict'], pool('all'), ...files)).code, 1);
    for (const withoutPool of [files, files.slice(0, 1)]) {
      const unchanged = await report(['check', '-f', '-'], ...withoutPool);
      assert.deepEqual([unchanged.found, unchanged.podTolerations], [[], waiting]);
    }
  });

  it('does not name a DaemonSet whose manifest gains a toleration, since applying that updates it', async () => {
    const edited = controller('DaemonSet', 'early', { ...WINDOWS, tolerations: [{ key: 'os', value: 'windows' }] });
    const { found, podTolerations } = await report(['check', '-f', '-'], pool('all'), edited);
    assert.deepEqual([found, podTolerations], [[], { daemonSetsToUpdate: [] }]);
  });

  it('updates a DaemonSet from its unchanged manifest only in a server-side apply', async () => {
    const input = jsonListOf([controller('DaemonSet', 'early', WINDOWS)]);
    const keys = 'jsonpath={.spec.template.spec.tolerations[*].key}';
    const apply = (...flags) => cluster.kubectl(['apply', ...flags, '-f', '-', '-o', keys], { input });
    assert.equal(await apply(), '');
    assert.match(await apply('--server-side', '--dry-run=server'), /^os /);
  });

  it('lands Windows pods on tainted nodes, their daemons on held ones too, and Linux pods on neither', async () => {
    await cluster.kubectl(['delete', 'node', 'bare']);
    await addNodes(cluster, [
      windowsNode('win', { taints: [OS_TAINT] }),
      windowsNode('gated', { taints: [OS_TAINT, 'readiness.k8s.io/winpool=pending:NoSchedule'] }),
      windowsNode('quarantined', { taints: [OS_TAINT, QUARANTINE_TAINT] }),
    ]);
    const web = controller('Deployment', 'web', WINDOWS);
    await cluster.apply(
      { ...web, spec: { ...web.spec, replicas: 4 } },
      controller('DaemonSet', 'exporter', WINDOWS),
      controller('DaemonSet', 'chart', {}),
    );
    await landsOn('web', ['win']);
    await landsOn('exporter', WINDOWS_NODES);
    await landsOn('chart', ['linux']);
  });

  it('passes unedited manifests, and names a live DaemonSet until the printed command has updated it', async () => {
    const unedited = ['Deployment', 'DaemonSet'].map((kind) => controller(kind, 'new', WINDOWS));
    assert.deepEqual((await report(['workloads', '-f', '-'], ...unedited)).found, []);
    assert.deepEqual((await report(['workloads'])).found, ['early Unschedulable']);
    const [, command] = /^ {2}kubectl (.*)$/m.exec((await winpool(cluster, ['workloads'])).stdout);
    await cluster.kubectl(command.split(' '));
    await eventually(async () =>
      assert.equal((await cluster.api.get(`${DAEMON_SETS}/early`)).status.desiredNumberScheduled, 3),
    );
    const { found, podTolerations } = await report(['workloads']);
    assert.deepEqual([found, podTolerations], [[], { daemonSetsToUpdate: [] }]);
  });

  it('adds what the commands predict, and nothing a second time', async () => {
    const changed = { Pod: 0, DaemonSet: 0 };
    for (const spec of fc.sample(generatedSpec, { seed: 16, numRuns: 120 })) {
      for (const kind of ['Pod', 'DaemonSet']) {
        const added = async (one) =>
          kind === 'Pod'
            ? (await admitted(DEFAULT_PODS, pod('a', one))).spec.tolerations
            : (await admitted(DAEMON_SETS, controller(kind, 'a', one))).spec.template.spec.tolerations;
        const manifest = {
          ...newWorkload({ kind, namespace: 'default', name: 'a' }, podTemplateSchema.parse({ spec })),
          source: 'a.yaml:1',
        };
        const predicted = withPodTolerations([manifest], [])[0].template.spec.tolerations ?? [];
        assert.deepEqual(
          (await added(spec)) ?? [],
          JSON.parse(JSON.stringify(predicted)),
          `${kind} ${JSON.stringify(spec)}`,
        );
        if (predicted.length === (spec.tolerations ?? []).length) continue;
        assert.notEqual(spec.os?.name, 'linux');
        assert.equal((await added({ ...spec, tolerations: predicted })).length, predicted.length);
        changed[kind]++;
      }
    }
    assert.ok(changed.Pod > 25 && changed.DaemonSet < 95, `too one-sided: ${JSON.stringify(changed)}`);
  });

  for (const mode of ['--server-side=false', '--server-side']) {
    it(`shows no difference, and rolls nothing, when manifests are applied again with ${mode}`, async () => {
      const own = { ...WINDOWS, tolerations: [{ key: 'team', operator: 'Exists' }] };
      const items = [WINDOWS, own].flatMap((spec, index) =>
        ['DaemonSet', 'Deployment'].map((kind) => controller(kind, `again-${mode.length}-${index}`, spec)),
      );
      const input = jsonListOf(items);
      const generations = () =>
        cluster.kubectl(['apply', mode, '-f', '-', '-o', 'jsonpath={..metadata.generation}'], { input });
      assert.equal(await generations(), '1 1 1 1');
      // The controllers write status meanwhile, which a diff can catch halfway.
      await eventually(async () => assert.equal(await cluster.kubectl(['diff', mode, '-f', '-'], { input }), ''));
      assert.equal(await generations(), '1 1 1 1');
    });
  }

  it('shows no difference when it is itself applied again', async () => {
    assert.equal(await cluster.kubectl(['diff', '-k', overlay(['pod-tolerations-v1beta1'])]), '');
  });

  it('admits pods as they are when the policy fails', async () => {
    const value = "[JSONPatch{op: 'add', path: '/spec/hostname', value: object.metadata.labels['missing']}]";
    await cluster.api.patch(POLICY, [{ op: 'replace', path: '/spec/mutations/0/jsonPatch/expression', value }]);
    await eventually(async () =>
      assert.equal((await admitted(DEFAULT_PODS, pod('a', WINDOWS))).spec.tolerations, undefined),
    );
  });

  it('counts only while its binding is there, or in the manifests', async () => {
    await cluster.kubectl(['delete', 'mutatingadmissionpolicybinding', 'winpool-pod-tolerations']);
    const web = controller('Deployment', 'web', WINDOWS);
    assert.deepEqual((await report(['workloads', '-f', '-'], web)).found, ['web Unschedulable']);
    assert.deepEqual(
      (await report(['workloads', '-f', '-', '-f', `${repoRoot}/config/components/pod-tolerations/policy.yaml`], web))
        .found,
      [],
    );
  });
});
