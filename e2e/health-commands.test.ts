// Sick nodes in the commands, with no operator. The cases follow public reports, which src/windows/pod-faults.test.ts names.
import assert from 'node:assert/strict';
import {
  addEvent,
  addNodes,
  addPod,
  addStuckPod,
  applyPool,
  creatingPod,
  eventAbout,
  linuxNode,
  OS_TAINT,
  podIn,
  podPath,
  reportOf,
  SAYS,
  unstartedPod,
  useCluster,
  userWhoMay,
  windowsNode,
  winpool,
} from './harness/index.ts';

const hourAgoMs = Date.now() - 3_600_000;
const on = (node) => ({ node, namespace: 'default', atMs: hourAgoMs });
const node = (name, options) => windowsNode(name, { taints: [OS_TAINT], ...options });
const ofHealth = ({ findings }) =>
  findings
    .filter(({ check }) => /NodeConditions|PodLifecycle/.test(check))
    .map((one) => `${one.node} ${one.result} ${one.reason}`);

function down(name, message) {
  const made = node(name, { ready: false });
  Object.assign(made.status.conditions.at(-1), { message, lastTransitionTime: new Date(hourAgoMs) });
  return made;
}

describe('sick nodes in the commands', () => {
  const cluster = useCluster();

  it('names each node with its cause, and workloads points to it', async () => {
    await addNodes(cluster, [
      ...['cni', 'eks', 'hung', 'pause', 'stuck', 'well'].map((name) => node(name)),
      down('down', 'cni plugin not initialized'),
    ]);
    for (const [name, message] of Object.entries({ cni: SAYS.cniLock, eks: SAYS.eks, pause: SAYS.pause }))
      await addStuckPod(cluster, `on-${name}`, message, on(name));
    for (const name of ['a', 'b']) await addPod(cluster, unstartedPod(name, SAYS.startTimeout, on('hung')));
    const dying = await addPod(cluster, podIn({ terminated: { reason: 'Error', exitCode: 1 } }, 'dying', on('stuck')));
    await cluster.api.delete(podPath(dying));
    await addEvent(cluster, eventAbout(dying, 'FailedKillPod', SAYS.hnsDelete, hourAgoMs, Date.now()));
    await addPod(cluster, creatingPod('slow', on('well')));
    await addPod(
      cluster,
      podIn({ waiting: { reason: 'CreateContainerConfigError', message: 'secret "db" not found' } }, 'own', on('cni')),
    );

    const status = await reportOf(cluster, ['status']);
    const causes = [
      'cni CniError',
      'down NotReady',
      'eks NoPodAddress',
      'hung RuntimeUnresponsive',
      'pause SandboxImageMissing',
      'stuck StuckTerminating',
    ];
    assert.deepEqual(
      ofHealth(status),
      causes.map((cause) => cause.replace(' ', ' Fail ')),
    );
    assert.equal(status.code, 1);
    assert.equal(
      new Set(status.findings.filter(({ result }) => result === 'Fail').map(({ message }) => message.slice(0, 40)))
        .size,
      causes.length,
    );
    assert.equal(status.findings[1].observed, 'cni plugin not initialized');
    assert.deepEqual(new Set(status.pools[0].nodes.map(({ state }) => state)), new Set(['compliant']));

    const { sickNodes, otherFailures } = await reportOf(cluster, ['workloads']);
    assert.deepEqual(
      sickNodes.map(({ node, victims }) => `${node} ${victims.map(({ name }) => name)}`),
      ['cni on-cni', 'eks on-eks', 'hung a,b', 'pause on-pause', 'stuck dying'],
    );
    assert.deepEqual(
      otherFailures.map(({ name, reason }) => `${name} ${reason}`),
      ['own CreateContainerConfigError', 'slow ContainerCreating'],
    );
    assert.match((await winpool(cluster, ['status'])).stdout, /^hung +Ready,Unhealthy /m);
    const saved = ['--snapshot', cluster.writeFile('snapshot.json', (await winpool(cluster, ['snapshot'])).stdout)];
    assert.deepEqual((await reportOf(undefined, ['status', ...saved])).findings, status.findings);
    assert.deepEqual((await reportOf(undefined, ['workloads', ...saved])).sickNodes, sickNodes);
    assert.match(
      (await winpool(cluster, ['workloads'])).stdout,
      /Node hung: RuntimeUnresponsive, which stops Pod default\/a, Pod default\/b/,
    );
  });

  it("fails or warns as the node's pool has it", async () => {
    const names = ['plain', 'unpooled', 'watched'];
    await addNodes(
      cluster,
      names.map((name) => node(name)),
    );
    for (const name of names) await addStuckPod(cluster, name, SAYS.hns, on(name));
    const selecting = (name) => ({ mode: 'Audit', nodeSelector: { matchLabels: { 'kubernetes.io/hostname': name } } });
    await applyPool(cluster, 'plain', selecting('plain'));
    await applyPool(cluster, 'plain-too', selecting('plain'));
    await applyPool(cluster, 'watched', { ...selecting('watched'), health: {} });
    assert.deepEqual(ofHealth(await reportOf(cluster, ['status'])), [
      'unpooled Fail HnsError',
      'watched Fail HnsError',
      'plain Warn HnsError',
    ]);
    assert.equal((await reportOf(cluster, ['status', 'plain'])).code, 0);

    const rights = [
      'nodes',
      'windowsnodepools',
      'services',
      'gmsacredentialspecs',
      'mutatingwebhookconfigurations',
      'validatingwebhookconfigurations',
    ];
    const kubeconfig = await userWhoMay(cluster, ...rights.map((resource) => `list ${resource}`));
    const without = await reportOf(cluster, ['status', 'plain'], { kubeconfig });
    assert.deepEqual([ofHealth(without), without.skipped], [[], []]);
    const needed = await reportOf(cluster, ['status', 'watched'], { kubeconfig });
    assert.deepEqual(ofHealth(needed), ['watched Unknown PodsForbidden']);
    assert.deepEqual(
      needed.skipped.map(({ permission }) => permission),
      ['list pods'],
    );
  });

  it('fails a pool below minReadyNodes, and says when a selector matches only Linux nodes', async () => {
    await addNodes(cluster, [
      node('win-1', { ready: false }),
      node('win-2'),
      linuxNode('linux-1', { labels: { group: 'a' } }),
    ]);
    await applyPool(cluster, 'all', { mode: 'Audit', minReadyNodes: 2 });
    await applyPool(cluster, 'scaled-to-zero', { mode: 'Audit', nodeSelector: { matchLabels: { group: 'b' } } });
    await applyPool(cluster, 'wrong', { mode: 'Audit', nodeSelector: { matchLabels: { group: 'a' } } });
    const { code, findings } = await reportOf(cluster, ['status']);
    const ofPools = findings.filter(({ check }) => check === 'Pool');
    assert.deepEqual(
      ofPools.map(({ pool, result, reason }) => `${pool} ${result} ${reason}`),
      ['all Fail TooFewNodes', 'wrong Warn OnlyLinuxNodes'],
    );
    assert.match(ofPools[0].message, /^1 node ready and schedulable; minReadyNodes is 2/);
    assert.equal(code, 1);
  });
});
