// `winpool node`, and what it and `winpool status` show to someone who may not read kubelets.
import assert from 'node:assert/strict';
import {
  addNodes,
  addStuckPod,
  applyPool,
  BAD_UPDATE,
  DENY_BAD_UPDATE,
  eventually,
  GATE_TAINT,
  getNode,
  linuxNode,
  NODES,
  OS_TAINT,
  poolObserved,
  reportOf,
  SAYS,
  startKubelets,
  startOperator,
  taintsOf,
  useCluster,
  userWhoMay,
  windowsNode,
  winpool,
} from './harness/index.ts';

const RESERVED = { kubelet: { systemReserved: { memory: '2Gi' } } };
const TOO_LITTLE = { config: { systemReserved: { memory: '1Gi' } } };
const annotate = (cluster, name, value) =>
  cluster.api.patch(`${NODES}/${name}`, { metadata: { annotations: { 'winpool.dev/exempt-until': value } } });

describe('one node, and what the operator recorded', () => {
  const cluster = useCluster();

  it('puts the cause of a quarantine first, with the fix on its platform', async () => {
    const labels = { 'kubernetes.azure.com/agentpool': 'win' };
    await addNodes(cluster, [windowsNode('bad', { ...BAD_UPDATE, labels }), windowsNode('good'), windowsNode('other')]);
    const quarantine = { checks: ['DeniedPatch'], after: '0s' };
    await applyPool(cluster, 'all', { ...DENY_BAD_UPDATE, builds: [2025], quarantine });
    await startOperator(cluster);
    await eventually(async () => assert.match(String(taintsOf(await getNode(cluster, 'bad'))), /quarantined/));

    const { code, stdout } = await winpool(cluster, ['node', 'bad']);
    assert.equal(code, 1);
    assert.match(stdout, /^Node bad: drifted; Ready, Quarantined\n\nFail DeniedPatch: RevisionDenied \(pool all\)\n/);
    assert.match(
      stdout,
      /^ {2}since: +20[^]*^ {4}az aks nodepool upgrade .* --name win --node-image-only\n\nFail WindowsBuild/m,
    );
    assert.match(
      stdout,
      /^Holds: +Pool all keeps new pods off it until it passes DeniedPatch\.\nReplace: [^]*\nConditions: .*Ready=True/m,
    );
    assert.match(stdout, /^Platform: +AKS node pool win$[^]*^Passes: +Labels, Taints, Role/m);
    // What the catalog warns of depends on the day that the test runs.
    assert.ok(stdout.replace(/^Warn (Support|KnownIssue):[^]*?\n\n/gm, '').split('\n').length < 40);
  });

  it('shows a gate and an exemption, and exits 0 for a node that passes', async () => {
    await addNodes(cluster, [
      windowsNode('gated', { ...BAD_UPDATE, taints: [GATE_TAINT] }),
      windowsNode('exempt', { taints: [OS_TAINT] }),
      windowsNode('typo', { taints: [OS_TAINT] }),
    ]);
    await annotate(cluster, 'exempt', '2999-01-01T00:00:00Z');
    await annotate(cluster, 'typo', 'tomorrow');
    const exempt = await reportOf(cluster, ['node', 'node/exempt']);
    assert.deepEqual([exempt.code, exempt.state, exempt.holds.map(({ kind }) => kind)], [0, 'compliant', ['Exempt']]);
    const { stdout } = await winpool(cluster, ['status']);
    assert.match(
      stdout,
      /^exempt +Ready,Exempt [^]*^Exempt until 2999-01-01T00:00:00Z: exempt$[^]*ExemptionUnreadable/m,
    );

    await applyPool(cluster, 'all', { ...DENY_BAD_UPDATE, startupGate: {} });
    const { holds, findings } = await reportOf(cluster, ['node', 'gated']);
    assert.match(holds[0].message, /waits for DeniedPatch/);
    assert.equal(findings[0].check, 'DeniedPatch');
  });

  it('says that the gate waits for a DaemonSet, or for the node to be Ready', async () => {
    await addNodes(cluster, [windowsNode('new', { taints: [GATE_TAINT], ready: false })]);
    const startupGate = { checks: ['NodeConditions'], daemonSets: [{ namespace: 'kube-system', name: 'warmer' }] };
    await applyPool(cluster, 'all', { health: { after: '99999h' }, startupGate });
    const { holds } = await reportOf(cluster, ['node', 'new']);
    assert.match(holds[0].message, /waits for (?=.*NodeConditions)(?=.*DaemonSets)/);
  });

  it("puts a sick node's trouble before its drift, and lists the pods that it cannot start", async () => {
    await addNodes(cluster, [windowsNode('sick', BAD_UPDATE)]);
    await applyPool(cluster, 'all', { ...DENY_BAD_UPDATE, mode: 'Audit', health: {} });
    const stuck = { node: 'sick', namespace: 'default', atMs: Date.now() - 3_600_000 };
    for (const name of ['web', 'api']) await addStuckPod(cluster, name, SAYS.hns, stuck);
    const { stdout } = await winpool(cluster, ['node', 'sick']);
    assert.match(stdout, /^Node sick: drifted; Ready, Unhealthy\n\nFail PodLifecycle: HnsError/);
    assert.match(stdout, /^Pods: +default\/\w+, stuck .*\n +default\/\w+, stuck /m);
  });

  it('refuses a node that is not there or is not Windows', async () => {
    await addNodes(cluster, [linuxNode('linux')]);
    for (const [name, error] of [
      ['linux', /only Windows nodes/],
      ['nowhere', /no node "nowhere"/],
      ['a,b', /no node "a,b"/],
    ]) {
      const { code, stderr } = await winpool(cluster, ['node', name]);
      assert.equal(code, 2);
      assert.match(stderr, error);
    }
  });

  for (const mode of ['Enforce', 'Audit']) {
    it(`shows the failures of an ${mode} pool to someone who may not read kubelets`, async () => {
      const kubelets = await startKubelets(cluster);
      const node = async (name, options) =>
        windowsNode(name, {
          kubelet: await kubelets.add(name, options),
          taints: [OS_TAINT],
          labels: { 'karpenter.sh/nodepool': 'win' },
        });
      await addNodes(cluster, [await node('bad', TOO_LITTLE), await node('good', {})]);
      await applyPool(cluster, 'all', { ...RESERVED, mode });
      await startOperator(cluster);
      await poolObserved(cluster, 'all', { Ready: 'True', Compliant: 'False' });

      const kubeconfig = await userWhoMay(cluster, 'list nodes', 'list windowsnodepools');
      const { code, found } = await reportOf(cluster, ['status'], { kubeconfig });
      assert.deepEqual([code, found], [1, ['bad Fail ReservedBelowFloor', 'good Unknown ProxyForbidden']]);
      const { stdout } = await winpool(cluster, ['status'], { kubeconfig });
      assert.match(stdout, /observed: systemReserved.memory 1Gi[^]*1 finding could not be checked here/);
      const [finding] = (await reportOf(cluster, ['node', 'bad'], { kubeconfig })).findings;
      assert.equal(finding.recorded, true);
      assert.match(finding.fix, /EC2NodeClass[^]*systemReserved:\n +memory: 2Gi/);

      if (mode === 'Audit') return;
      const nodesOnly = await reportOf(cluster, ['status'], { kubeconfig: await userWhoMay(cluster, 'list nodes') });
      assert.deepEqual(nodesOnly.found, ['bad Fail ReservedBelowFloor']);
    });
  }
});
