// The messages are from the public reports named beside them, shortened and with their IDs replaced. Those with no
// report were written from the programs' usual wording. The expected faults are model-labelled.
import assert from 'node:assert/strict';
import { diagnoseMessage, gistOf, runtimeMessage, type Step } from './pod-faults.ts';

const SANDBOX = 'Failed to create pod sandbox: rpc error: code = Unknown desc = ';
const NETWORK = `${SANDBOX}failed to setup network for sandbox "${'ab'.repeat(32)}": `;
const DOCKERSHIM = 'Failed create pod sandbox: NetworkPlugin cni failed to set up pod "web_default" network: ';
const TASK = 'failed to create containerd task: ';

// prettier-ignore
const CASES: [Step, expected: string, message: string, source?: string][] = [
  ['sandbox', 'hns node', `${NETWORK}hcnCreateNetwork failed in Win32: A network with this name already exists. (0x803b0010)`, 'kubernetes-sigs/sig-windows-tools#249'],
  ['sandbox', 'hns node', `${DOCKERSHIM}Failed to create endpoint: HNS failed with error : Element not found.`, 'Azure/acs-engine#4046'],
  ['sandbox', 'hns node', `${DOCKERSHIM}failed to create the new HNSEndpoint: hnsCall failed in Win32: The object already exists. (0x1392)`, 'kubernetes/kubernetes#74766'],
  ['sandbox', 'hns either', `${NETWORK}plugin type="calico" failed (add): failed to create the new HostComputeEndpoint: hcnCreateEndpoint failed in Win32: The provided policy configuration is invalid or missing parameters. (0x803b000d)`, 'projectcalico/calico#8465'],
  ['sandbox', 'hns either', `${NETWORK}hcnCreateEndpoint failed in Win32: The specified port already exists. (0x803b0013)`],
  ['sandbox', 'cniLock node', `${NETWORK}plugin type="azure-vnet" failed (add): Failed to initialize key-value store of network plugin: error Acquiring store lock: timed out locking store`, 'Azure/AKS#3612'],
  ['sandbox', 'cni node', `${DOCKERSHIM}unexpected end of JSON input`, 'Azure/aks-engine#1911'],
  ['sandbox', 'cni node', `${DOCKERSHIM}Failed to allocate pool: Failed to delegate: netplugin failed but error parsing its diagnostic message`, 'Azure/azure-container-networking#306'],
  ['sandbox', 'cni node', `(combined from similar events): ${NETWORK}plugin type="calico" failed (add): global strict affinity should not be false for Windows node`, 'kubernetes-sigs/cluster-api-provider-azure#3227'],
  ['sandbox', 'cni either', `${NETWORK}Endpoint abc_Calico not found`, 'projectcalico/calico#4334'],
  ['sandbox', 'cni node', 'network is not ready: container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized'],
  ['sandbox', 'cni node', `${NETWORK}plugin type="flannel" failed (add): failed to find plugin "flannel" in path [c:/opt/cni/bin]`],
  ['sandbox', 'addressesUsedUp node', `${NETWORK}plugin type="flannel" failed (add): failed to allocate for range 0: no IP addresses available in range set: 10.244.1.1-10.244.1.254`],
  ['sandbox', 'addressesUsedUp node', `${NETWORK}plugin type="azure-vnet" failed (add): Failed to allocate address: Failed to delegate: No available addresses`],
  ['sandbox', 'addressesUsedUp node', `${NETWORK}plugin type="azure-vnet" failed (add): AllocateIPConfig failed: not enough IPs available, waiting on Azure CNS to allocate more`],
  ['sandbox', 'eksAddress either', `${NETWORK}plugin type="vpc-bridge" name="vpc" failed (add): pod iis does not have label vpc.amazonaws.com/PrivateIPv4Address`, 'aws/containers-roadmap#1347'],
  ['sandbox', 'pauseImageGone node', `${SANDBOX}failed to get sandbox image "registry.example.com/eks/pause:3.5": failed to resolve reference: 401 Unauthorized`, 'awslabs/amazon-eks-ami#1740'],
  ['sandbox', 'pauseImageGone node', `${SANDBOX}failed pulling image "kubeletwin/pause": Error response from daemon: pull access denied for kubeletwin/pause`],
  ['sandbox', 'pauseImageUnfit node', `${SANDBOX}failed to get sandbox image "registry.example.com/pause:3.6": no match for platform in manifest: not found`, 'rancher/rke2#3915'],
  ['sandbox', 'pauseImageUnfit node', `${SANDBOX}failed to start sandbox container for pod "web": hcsshim::CreateComputeSystem abc: The container operating system does not match the host operating system.`, 'rancher/rancher#31275'],
  ['sandbox', 'runtime either', 'Failed to create pod sandbox: rpc error: code = DeadlineExceeded desc = context deadline exceeded', 'containerd/containerd#9947'],
  ['sandbox', 'runtime either', `${SANDBOX}failed to reserve sandbox name "hns-gmsa_default_0": name "hns-gmsa_default_0" is reserved for "abc"`, 'kubernetes/kubernetes#107561'],
  ['sandbox', 'runtime node', 'Failed to create pod sandbox: rpc error: code = Unavailable desc = connection error: open //./pipe/containerd-containerd: The system cannot find the file specified.'],
  ['sandbox', 'diskFull node', `${SANDBOX}failed to create containerd container: There is not enough space on the disk.`],
  ['sandbox', 'memoryUsedUp either', `${SANDBOX}hcs::CreateComputeSystem abc: The paging file is too small for this operation to complete.`],
  ['sandbox', 'unrecognised either', `${SANDBOX}the frobnicator is out of order`],
  ['sandbox', 'unrecognised workload', `${SANDBOX}failed to get sandbox runtime: no runtime for "runhcs-wcow-hypervisor" is configured`],
  ['sandbox', 'unrecognised workload', `${SANDBOX}failed to start sandbox container for pod "x": Error response from daemon: network host not found`, 'aws/containers-roadmap#227'],
  ['sandbox', 'unrecognised workload', `${NETWORK}plugin type="multus" failed (add): cannot find a network-attachment-definition (blue) in namespace (shop)`],
  ['container', 'runtime either', `${TASK}context deadline exceeded: unknown`, 'Azure/AKS#2490'],
  ['container', 'hns either', `${TASK}hcs::CreateComputeSystem : The requested operation for attach namespace failed.: unknown`, 'Azure/AKS#3627'],
  ['container', 'diskFull either', 'failed to pull and unpack image "registry.example.com/web:1": failed to extract layer: There is not enough space on the disk.'],
  ['container', 'unrecognised workload', 'Failed to pull image "registry.example.com/web:1": rpc error: code = DeadlineExceeded desc = context deadline exceeded'],
  ['container', 'unrecognised workload', 'Error: failed to sync secret cache: timed out waiting for the condition'],
  ['container', 'unrecognised workload', `${TASK}hcs::CreateComputeSystem abc: The container operating system does not match the host operating system.`],
  ['container', 'unrecognised workload', `${TASK}hcs::System::Start abc: The virtual machine or container exited unexpectedly. (0xc0370106)`, 'microsoft/Windows-Containers#591'],
  ['container', 'unrecognised workload', 'failed to start containerd task "abc": hcs::System::CreateProcess: The system cannot find the file specified.'],
  ['container', 'unrecognised workload', String.raw`failed to generate spec: CreateFile \\.\pipe\docker_engine: The system cannot find the file specified.`],
  ['container', 'runtime node', 'error during connect: open //./pipe/docker_engine: The system cannot find the file specified.'],
  ['container', 'runtime either', `${TASK}hcs::CreateComputeSystem abc: The RPC server is unavailable.`],
  ['container', 'unrecognised either', `${TASK}hcsshim::PrepareLayer failed in Win32: Incorrect function. (0x1)`],
  ['sandbox', 'hns node', `${NETWORK}hcnCreateEndpoint failed in Win32: The requested address is not valid in its context. (0x2741)`],
  ['sandbox', 'hns node', `${NETWORK}plugin type="win-overlay" failed (add): error while hcsshim.GetHNSNetworkByName(vxlan0)`],
  ['sandbox', 'cni node', `${NETWORK}plugin type="flannel" failed (add): network cbr0 not found`],
  ['sandbox', 'addressesUsedUp node', `${NETWORK}plugin type="azure-vnet" failed (add): the pool has run out of addresses`],
  ['sandbox', 'pauseImageGone node', `${SANDBOX}failed to pull image "registry.example.com/infra:1": pull access denied`],
  ['sandbox', 'diskFull node', `${SANDBOX}failed to create scratch layer: insufficient disk space`],
  ['sandbox', 'unrecognised workload', `${NETWORK}plugin type="multus" failed (add): failed to parse pod Network Attachment Selection Annotation JSON format: invalid character 'x'`],
  ['sandbox', 'addressesUsedUp node', `${NETWORK}plugin type="calico" failed (add): failed to request IPv4 addresses: Assigned 0 out of 1 requested IPv4 addresses; No more free affine blocks and strict affinity enabled`],
  ['sandbox', 'addressesUsedUp either', `${NETWORK}plugin type="calico" failed (add): failed to request IPv4 addresses: Assigned 0 out of 1 requested IPv4 addresses; No IPs available in pools: [10.9.0.0/28]`],
  ['sandbox', 'cni either', `${NETWORK}plugin type="multus" failed (add): error adding container to network "extra": failed to find plugin "typo" in path [c:/opt/cni/bin]`],
  ['sandbox', 'cni node', `${NETWORK}plugin type="calico" failed (add): Get "https://127.0.0.1:443/api/v1/namespaces/gmsa-apps/pods/web": the target machine actively refused it`],
  ['stop', 'hns node', 'error killing pod: failed to remove network namespace for sandbox: hcnDeleteNamespace failed in Win32: The specified request is unsupported. (0x803b0015)', 'projectcalico/calico#6974'],
  ['stop', 'runtime either', 'error killing pod: failed to "KillContainer" for "hns" with KillContainerError: "rpc error: code = DeadlineExceeded desc = context deadline exceeded"'],
];

describe('what a node says when it cannot start or stop pods', () => {
  for (const [step, expected, message, source] of CASES) {
    it(`${step}: ${expected}: ${source ?? gistOf(message, 70)}`, () => {
      const { fault, blame } = diagnoseMessage(step, message);
      assert.equal(`${fault} ${blame}`, expected);
    });
  }

  it('gives the same gist for each attempt', () => {
    assert.equal(
      gistOf(runtimeMessage(`(combined from similar events): ${NETWORK}hcnOpenNetwork failed`), 160),
      'hcnOpenNetwork failed',
    );
  });

  it("drops the container's environment, which Docker appends", () => {
    const message = 'CreateProcess: failure (0x2) extra info: {"Environment":{"PASSWORD":"hunter2"}}';
    assert.equal(runtimeMessage(message), 'CreateProcess: failure (0x2)');
  });
});
