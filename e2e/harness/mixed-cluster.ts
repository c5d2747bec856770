// A small cluster with something of everything that the commands read, and a secret wherever one can be.
import {
  addNodes,
  applyPool,
  eventually,
  linuxNode,
  OS_TAINT,
  startKubelets,
  windowsNode,
  type Cluster,
  standInCrd,
} from '../../hack/testbed/index.ts';
import { LIMITS, ON_WINDOWS, windowsDeployment } from './fixtures.ts';

/** Part of every secret value. */
export const SECRET = 'S3CRET';

const LONG_AGO = '2020-01-01T00:00:00Z';

/** `address` is where the kubelets listen. */
export async function fillMixedCluster(cluster: Cluster, address: string): Promise<void> {
  await addFleet(cluster, address);
  await addGmsa(cluster);
  await cluster.createNamespace('shop');
  await addWorkloads(cluster);
  await addSecretivePod(cluster);
}

async function addFleet(cluster: Cluster, address: string): Promise<void> {
  const kubelets = await startKubelets(cluster, address);
  const config = { staticPodURLHeader: { Authorization: [`Bearer ${SECRET}`] } };
  const flags = { 'manifest-url-header': `A:${SECRET}`, 'provider-id': `https://user:${SECRET}@cloud.example` };
  const annotations = { 'example.com/join-token': SECRET };
  const kernels = { 'win-1': '10.0.20348.2762', 'win-2': '10.0.20348.2582', 'win-3': '10.0.17763.6414' };
  const nodes = [linuxNode('linux-1')];
  for (const [name, kernelVersion] of Object.entries(kernels)) {
    const kubelet = await kubelets.add(name, { config, flags });
    nodes.push(windowsNode(name, { kubelet, kernelVersion, annotations, taints: [OS_TAINT], ready: name !== 'win-3' }));
  }
  await addNodes(cluster, nodes);
  await applyPool(cluster, 'all', {
    deniedPatches: [{ build: 2022, revision: 2582 }],
    kubelet: { windowsPriorityClass: 'HIGH_PRIORITY_CLASS', systemReserved: { memory: '1Gi' } },
  });
}

async function addGmsa({ api }: Cluster): Promise<void> {
  await api.create(
    '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
    standInCrd('windows.k8s.io', 'GMSACredentialSpec', 'Cluster'),
  );
  await eventually(() =>
    api.create('/apis/windows.k8s.io/v1/gmsacredentialspecs', {
      apiVersion: 'windows.k8s.io/v1',
      kind: 'GMSACredentialSpec',
      metadata: { name: 'web' },
      credspec: { PluginInput: SECRET },
    }),
  );
}

async function addWorkloads(cluster: Cluster): Promise<void> {
  const namespace = 'shop';
  const env = [{ name: 'PASSWORD', value: `env-${SECRET}` }];
  const old = [{ name: 'app', image: 'mcr.microsoft.com/windows/servercore:ltsc2019', env }];
  const accepted = { namespace, annotations: { 'accept.winpool.dev/NoLimits': 'It is small.' } };
  const objects = [
    windowsDeployment('web', {}, { namespace }),
    windowsDeployment('old', { containers: old }, accepted),
    windowsDeployment('anywhere', { containers: old, nodeSelector: {} }),
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db', namespace }, stringData: { password: SECRET } },
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'web', namespace },
      spec: { minAvailable: 1, selector: { matchLabels: { name: 'web' } } },
    },
  ];
  // Applied, not created, so that kubectl copies each manifest into an annotation.
  await cluster.apply(...objects);
  await cluster.api.update<{ status: object }>(
    `/apis/apps/v1/namespaces/${namespace}/deployments/web/status`,
    (object) => {
      const message = 'pods "web-1" is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true';
      object.status = { conditions: [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }] };
    },
  );
  for (const name of ['web-1', 'db-1']) await addLongStuckPod(cluster, name);
}

/** It has waited for its sandbox on win-2 for years. */
async function addLongStuckPod(cluster: Cluster, name: string): Promise<void> {
  const spec = { containers: [{ name: 'app', image: 'app:1', resources: LIMITS }], ...ON_WINDOWS, nodeName: 'win-2' };
  const status = { phase: 'Pending', startTime: LONG_AGO };
  await addPodWithEvent(cluster, { metadata: { name, labels: { name: 'web' } }, spec }, status, {
    reason: 'FailedCreatePodSandBox',
    message: 'Failed to create pod sandbox: hcnCreateEndpoint failed in Win32: The object already exists. (0x1392)',
  });
}

/** On Linux, so that no report quotes what the snapshot has to withhold. */
async function addSecretivePod(cluster: Cluster): Promise<void> {
  const container = {
    name: 'app',
    image: 'app:1',
    command: ['server', `--token=${SECRET}`],
    args: [`arg-${SECRET}`],
    env: [{ name: 'DB', value: `Pwd=${SECRET}` }],
    livenessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'Authorization', value: SECRET }] } },
  };
  const annotations = { 'example.com/config': SECRET };
  const spec = { containers: [container], nodeName: 'linux-1', nodeSelector: { 'kubernetes.io/os': 'linux' } };
  const state = { terminated: { exitCode: 1, reason: 'Error', message: `last words: ${SECRET}` } };
  const containerStatuses = [{ name: 'app', image: 'app:1', imageID: '', ready: false, restartCount: 1, state }];
  await addPodWithEvent(
    cluster,
    { metadata: { name: 'secretive', annotations }, spec },
    { containerStatuses },
    {
      reason: 'Failed',
      message: `cannot run --token=${SECRET} arg-${SECRET} with Pwd=${SECRET}`,
    },
  );
  const windowsOptions = { gmsaCredentialSpec: JSON.stringify({ PluginInput: SECRET }) };
  await cluster.apply(windowsDeployment('gmsa', { securityContext: { windowsOptions } }, { namespace: 'shop' }));
}

async function addPodWithEvent({ api }: Cluster, pod: object, status: object, event: object): Promise<void> {
  const base = '/api/v1/namespaces/shop';
  const { name, uid } = (await api.create(`${base}/pods`, pod)).metadata;
  await api.update<{ status: object }>(`${base}/pods/${name}/status`, (object) => {
    object.status = { ...object.status, ...status };
  });
  await api.create(`${base}/events`, {
    metadata: { name },
    involvedObject: { kind: 'Pod', namespace: 'shop', name, uid },
    type: 'Warning',
    firstTimestamp: LONG_AGO,
    lastTimestamp: new Date(),
    ...event,
  });
}
