// Sick nodes in the operator. The pods' statuses and Events are the test's; which of them count is tested beside
// src/policy/health.
import assert from 'node:assert/strict';
import {
  addEvent,
  addNodes,
  addPod,
  addStuckPod,
  allowWatchingPods,
  applyPool,
  condition,
  consistently,
  eventAbout,
  eventually,
  findingsBecome,
  GATE_TAINT,
  getNode,
  getPool,
  NODES,
  operatorWrites,
  OS_TAINT,
  podPath,
  poolObserved,
  QUARANTINE_TAINT,
  quarantinedNodes,
  removePod,
  runningPod,
  SAYS,
  setNodeInfo,
  startOperator,
  taintsBecome,
  taintsOf,
  useCluster,
  windowsNode,
} from './harness/index.ts';

const WATCH_PODS = { args: ['--watch-pods'] };
const SPEC = { health: {}, quarantine: { checks: ['PodLifecycle'], after: '0s', maxNodes: 2 } };
const hourAgoMs = () => Date.now() - 3_600_000;
const on = (node, more = {}) => ({ node, namespace: 'default', atMs: hourAgoMs(), ...more });

describe('node health', () => {
  const cluster = useCluster();
  before(() => allowWatchingPods(cluster));

  const register = (...names) =>
    addNodes(
      cluster,
      names.map((name) => windowsNode(name)),
    );
  const has = async (name, taint) => taintsOf(await getNode(cluster, name)).includes(taint);

  it('quarantines a sick node, through a restart and without its victims, until a new pod starts there', async () => {
    await register('win-1', 'win-2');
    await applyPool(cluster, 'all', SPEC);
    const first = await startOperator(cluster, WATCH_PODS);
    await poolObserved(cluster, 'all', { NodesHealthy: 'True' });

    const victim = await addStuckPod(cluster, 'web', SAYS.hns, on('win-1'));
    const found = await findingsBecome(cluster, 'all', { 'win-1 PodLifecycle': 'Fail HnsError' });
    assert.match(found['win-1 PodLifecycle'].observed, /^hcnCreateNetwork failed/);
    const { status } = await poolObserved(cluster, 'all', { NodesHealthy: 'False', Compliant: 'True', Ready: 'True' });
    assert.deepEqual([status.nodes.unhealthy, status.nodes.drifted, status.nodes.compliant], [1, 0, 2]);
    await eventually(() => has('win-1', QUARANTINE_TAINT));
    assert.equal((await getNode(cluster, 'win-1')).metadata.labels['winpool.dev/drifted'], undefined);
    const metrics = await first.metrics();
    assert.equal(metrics.value('winpool_unhealthy_nodes', { pool: 'all' }), 1);
    assert.equal(metrics.value('winpool_node_drift'), undefined);

    await removePod(cluster, victim);
    await eventually(async () =>
      assert.match((await getPool(cluster, 'all')).status.findings[0].message, /No pod is stuck now/),
    );
    await first.kill();
    const restartedMs = Date.now();
    const second = await startOperator(cluster, WATCH_PODS);
    await eventually(
      async () =>
        (await second.metrics()).value('winpool_check_nodes', { check: 'PodLifecycle', result: 'Fail' }) === 1,
    );
    assert.deepEqual(await operatorWrites(cluster, restartedMs), []);

    await addPod(cluster, runningPod('probe', on('win-1', { atMs: Date.now() + 1000 })));
    await taintsBecome(cluster, 'win-1', [OS_TAINT]);
    await poolObserved(cluster, 'all', { NodesHealthy: 'True' });
  });

  it('keeps to the cap and the floor when every node is sick, and lets go after a reboot or recoverAfter', async () => {
    const names = ['win-1', 'win-2', 'win-3', 'win-4'];
    await register(...names);
    const victims = [];
    for (const name of names) victims.push(await addStuckPod(cluster, name, SAYS.pause, on(name)));
    const health = { recoverAfter: '2s' };
    await applyPool(cluster, 'all', { ...SPEC, health, minReadyNodes: 3 });
    await startOperator(cluster, WATCH_PODS);
    const limited = async (count, blockedBy) => {
      await eventually(async () => {
        const { nodes, quarantine } = (await poolObserved(cluster, 'all')).status;
        assert.deepEqual([nodes.unhealthy, nodes.quarantined, quarantine.blockedBy], [4, count, blockedBy]);
      });
      assert.equal((await quarantinedNodes(cluster)).length, count);
    };
    await limited(1, 'minReadyNodes');
    await applyPool(cluster, 'all', { ...SPEC, health });
    await limited(2, 'maxNodes');

    const [held] = await quarantinedNodes(cluster);
    // Events have whole seconds, and those of this second would count after the reboot too.
    const second = Math.floor(Date.now() / 1000);
    await eventually(() => Date.now() >= (second + 1) * 1000);
    await setNodeInfo(cluster, held, { bootID: '2' });
    await eventually(async () => !(await has(held, QUARANTINE_TAINT)));
    for (const victim of victims) await removePod(cluster, victim);
    await eventually(async () => assert.deepEqual(await quarantinedNodes(cluster), []));

    await applyPool(cluster, 'all', {});
    await eventually(async () =>
      assert.equal((await getNode(cluster, held)).metadata.annotations['winpool.dev/health'], undefined),
    );
    assert.equal(condition(await poolObserved(cluster, 'all'), 'NodesHealthy'), undefined);
  });

  it('sees from a Normal Event that a pod got its sandbox after all, and is pulling', async () => {
    await register('pulling', 'stuck');
    await applyPool(cluster, 'all', SPEC);
    const pod = await addStuckPod(cluster, 'slow', SAYS.hns, on('pulling'));
    await addEvent(cluster, eventAbout(pod, 'Pulling', 'Pulling image', Date.now()));
    await addStuckPod(cluster, 'victim', SAYS.hns, on('stuck'));
    await startOperator(cluster, WATCH_PODS);
    await taintsBecome(cluster, 'stuck', [OS_TAINT, QUARANTINE_TAINT]);
    await findingsBecome(cluster, 'all', { 'stuck PodLifecycle': 'Fail HnsError' });
    assert.equal(await has('pulling', QUARANTINE_TAINT), false);
  });

  it("takes a Deployment's revisions for one workload, whatever they are called", async () => {
    await register('win-1', 'win-2');
    const template = { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'app', image: 'web' }] } };
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', uid: 'web', controller: true }];
    for (const name of ['blue', 'green']) {
      const spec = { selector: { matchLabels: { app: 'web' } }, template };
      await cluster.api.create('/apis/apps/v1/namespaces/default/replicasets', {
        metadata: { name, ownerReferences },
        spec,
      });
      for (const node of ['win-1', 'win-2'])
        await addStuckPod(cluster, `${name}-${node}`, SAYS.novel, on(node, { owner: `ReplicaSet/${name}` }));
    }
    await addStuckPod(cluster, 'other', SAYS.novel, on('win-2'));
    await applyPool(cluster, 'all', SPEC);
    await startOperator(cluster, WATCH_PODS);
    await findingsBecome(cluster, 'all', { 'win-2 PodLifecycle': 'Fail SandboxFailing' });
  });

  it('judges conditions without --watch-pods, and counts no node under pressure as available', async () => {
    await register('win-1', 'win-2');
    await applyPool(cluster, 'all', { health: { after: '2s' }, minReadyNodes: 2 });
    await startOperator(cluster);
    const unknown = { 'win-1 PodLifecycle': 'Unknown PodsNotWatched', 'win-2 PodLifecycle': 'Unknown PodsNotWatched' };
    const found = await findingsBecome(cluster, 'all', unknown);
    assert.match(found['win-1 PodLifecycle'].message, /watch-pods/);
    await poolObserved(cluster, 'all', { NodesHealthy: 'Unknown', Compliant: 'True', NodesAvailable: 'True' });

    await cluster.api.update(`${NODES}/win-1/status`, ({ status }) => {
      const pressure = status.conditions.find(({ type }) => type === 'DiskPressure');
      Object.assign(pressure, { status: 'True', message: 'kubelet has disk pressure', lastTransitionTime: new Date() });
    });
    const failing = await findingsBecome(cluster, 'all', { ...unknown, 'win-1 NodeConditions': 'Fail DiskPressure' });
    assert.equal(failing['win-1 NodeConditions'].observed, 'kubelet has disk pressure');
    await poolObserved(cluster, 'all', { NodesHealthy: 'False', Compliant: 'True', NodesAvailable: 'False' });
  });

  it('loses only PodLifecycle with the right to pods, and has it back with the right', async () => {
    await cluster.api.delete('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/winpool-watch-pods');
    const api = cluster.apiAs(await cluster.serviceAccount());
    await eventually(async () => (await api.request('GET', '/api/v1/pods')).status === 403);
    await register('win-1');
    await applyPool(cluster, 'all', SPEC);
    const operator = await startOperator(cluster, WATCH_PODS);
    await findingsBecome(cluster, 'all', { 'win-1 PodLifecycle': 'Unknown PodsForbidden' });
    await poolObserved(cluster, 'all', { Ready: 'True', Compliant: 'True' });
    assert.ok(await has('win-1', OS_TAINT));
    assert.equal(await operator.probe('/readyz'), 200);

    await allowWatchingPods(cluster);
    await findingsBecome(cluster, 'all', {}, { timeoutMs: 60_000 });
  });

  it('refuses a health check that the pool does not run', async () => {
    for (const field of ['quarantine', 'startupGate']) {
      await assert.rejects(applyPool(cluster, 'bad', { [field]: { checks: ['NodeConditions'] } }), /health/);
    }
  });

  describe('startupGate.daemonSets', () => {
    const gated = (name) => windowsNode(name, { taints: [GATE_TAINT] });

    it("holds a node until the sample's pod there is Ready", async () => {
      await cluster.createNamespace('kube-system');
      await cluster.kubectl(['apply', '-f', 'config/samples/tasks/pre-pull.yaml']);
      await addNodes(cluster, [gated('win-1'), gated('win-2')]);
      const warmer = { namespace: 'kube-system', owner: 'DaemonSet/image-warmer' };
      await addPod(cluster, runningPod('warm', on('win-2', warmer)));
      await addPod(cluster, runningPod('namesake', on('win-1', { owner: warmer.owner })));
      const status = { conditions: [{ type: 'Ready', status: 'False' }] };
      const pod = await addPod(cluster, runningPod('warming', on('win-1', { ...warmer, status })));
      await startOperator(cluster, WATCH_PODS);
      await eventually(async () => !(await has('win-2', GATE_TAINT)));
      const found = await findingsBecome(cluster, 'ws2022', { 'win-1 DaemonSets': 'Warn DaemonSetNotReady' });
      assert.match(found['win-1 DaemonSets'].observed, /kube-system\/image-warmer/);
      await consistently(() => has('win-1', GATE_TAINT), 500);

      await cluster.api.patch(`${podPath(pod)}/status`, {
        status: { conditions: [{ type: 'Ready', status: 'True' }] },
      });
      await eventually(async () => !(await has('win-1', GATE_TAINT)));
    });

    it('waits no longer than unknownTimeout, and names the option that is missing', async () => {
      const startupGate = { daemonSets: [{ namespace: 'kube-system', name: 'cni' }], unknownTimeout: '3s' };
      await applyPool(cluster, 'all', { startupGate });
      await startOperator(cluster);
      const [{ metadata }] = await addNodes(cluster, [gated('win-1')]);
      await eventually(async () => !(await has('win-1', GATE_TAINT)));
      assert.ok(Date.now() >= Date.parse(metadata.creationTimestamp) + 3000);
      await findingsBecome(cluster, 'all', { 'win-1 DaemonSets': 'Unknown PodsNotWatched' });
    });
  });
});
