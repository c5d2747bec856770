import { addNodes, linuxNode, standInCrd, startKubelets, windowsNode } from '../testbed/index.ts';
import type { Cluster, KubeletOptions, NodeOptions } from '../testbed/index.ts';
import { NEWEST_2022 } from './catalog.ts';

const WS2022 = { kernelVersion: `10.0.20348.${NEWEST_2022}` };
const WS2019 = { kernelVersion: '10.0.17763.6414', runtime: 'docker://25.0.8' };
const WS2025 = { kernelVersion: '10.0.26100.4349', runtime: 'containerd://2.0.6' };

/** A node's group is its name without the last letter. */
const WINDOWS: Record<string, NodeOptions & { settings?: KubeletOptions }> = {
  'ws2019-a': WS2019,
  'ws2019-b': { ...WS2019, runtime: 'docker://20.10.9' },
  'ws2022-a': WS2022,
  'ws2022-b': WS2022,
  'ws2022-c': { kernelVersion: '10.0.20348.2582' },
  'ws2022-d': { ...WS2022, settings: { flags: { 'windows-priorityclass': 'NORMAL_PRIORITY_CLASS' } } },
  'ws2025-a': WS2025,
};

export async function registerFleet(cluster: Cluster): Promise<void> {
  const kubelets = await startKubelets(cluster);
  const nodes = [linuxNode('linux-a'), linuxNode('linux-b')];
  for (const [name, { settings, ...options }] of Object.entries(WINDOWS)) {
    const flags = { 'windows-priorityclass': 'ABOVE_NORMAL_PRIORITY_CLASS' };
    const kubelet = await kubelets.add(name, { flags, ...settings });
    nodes.push(windowsNode(name, { ...options, kubelet, labels: { 'example.com/nodegroup': name.slice(0, -2) } }));
  }
  await addNodes(cluster, nodes);
}

/** What a real cluster's DNS and network plugin put in the API, and `status` looks for. */
export async function registerAddOns(cluster: Cluster): Promise<void> {
  const spec = { clusterIP: 'None', ports: [{ port: 53, protocol: 'UDP' }] };
  const dns = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'kube-dns', namespace: 'kube-system' }, spec };
  await cluster.apply(dns, standInCrd('crd.projectcalico.org', 'IPPool', 'Cluster'));
  await cluster.kubectl(['wait', '--for=condition=Established', 'crd/ippools.crd.projectcalico.org']);
}
