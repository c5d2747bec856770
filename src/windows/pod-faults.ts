// What kubelets, runtimes and network plugins say when a node cannot start or stop pods, and what to do about each.
import { EKS_ADDRESS_RESOURCE } from '../model/node.ts';
import { oneLine } from '../model/text.ts';

/** Where a pod is stuck: making its sandbox and network, creating or starting a container, or stopping. */
export type Step = 'sandbox' | 'container' | 'stop';

type StartFailure =
  'SandboxImageMissing' | 'HnsError' | 'CniError' | 'NoPodAddress' | 'RuntimeUnresponsive' | 'SandboxFailing';

export const FAULTS = {
  pauseImageGone: {
    reason: 'SandboxImageMissing',
    advice:
      "The node cannot get its pause image, which garbage collection may have removed. Restore the image and pin it in the runtime's configuration, or replace the node.",
  },
  pauseImageUnfit: {
    reason: 'SandboxImageMissing',
    advice:
      "The node's pause image has no variant for its Windows build. Set the runtime's sandbox image to one that has, and check that the node runs Windows Server.",
  },
  eksAddress: {
    reason: 'NoPodAddress',
    advice: `The node has ${EKS_ADDRESS_RESOURCE} capacity, but its pods get no address. Check the subnet for free addresses and /28 prefixes, and recreate pods that lack a limit of that name.`,
  },
  eksCapacity: {
    reason: 'NoPodAddress',
    advice: `The node has no ${EKS_ADDRESS_RESOURCE} capacity. Check enable-windows-ipam in the ConfigMap kube-system/amazon-vpc-cni, the cluster role's AmazonEKSVPCResourceController policy, and the subnet's free addresses.`,
  },
  addressesUsedUp: {
    reason: 'NoPodAddress',
    advice:
      "The network plugin has no address left for this node. Look for leaked addresses and HNS endpoints, then enlarge the subnet or pod CIDR, or lower the node's maxPods.",
  },
  hns: {
    reason: 'HnsError',
    advice:
      "Windows' Host Networking Service (HNS) is failing. Drain the node, then restart the hns service and the network plugin, or reboot. If it comes back, update Windows or replace the node.",
  },
  cniLock: {
    reason: 'CniError',
    advice:
      'The network plugin (CNI) times out on its own lock, as it does when many pods start at once. Start fewer at a time and update the plugin; if it does not clear, reboot the node.',
  },
  cni: {
    reason: 'CniError',
    advice:
      'The network plugin (CNI) is failing. Check its pod or service on this node, its configuration and its log. Restart it, or reboot or replace the node.',
  },
  diskFull: {
    reason: 'SandboxFailing',
    advice:
      "The disk that holds the node's containers is full. Remove unused images, snapshots and logs, or give the node a larger disk.",
  },
  memoryUsedUp: {
    reason: 'SandboxFailing',
    advice:
      'Windows has run out of memory to commit. Give every pod on the node a memory limit, reserve more for the system, and reboot the node.',
  },
  runtime: {
    reason: 'RuntimeUnresponsive',
    advice:
      'The container runtime times out or does not answer. Drain the node, then restart containerd or reboot. A starved CPU or disk has the same effect, so check limits and reservations.',
  },
  unrecognised: {
    reason: 'SandboxFailing',
    advice:
      "Several workloads cannot start here, for a cause that winpool does not recognise. Read the pods' Events and the runtime's log; reboot or replace the node.",
  },
} as const satisfies Record<string, { reason: StartFailure; advice: string }>;

export type Fault = keyof typeof FAULTS;

/** Whose fault a message can be. `either` blames the node only when several workloads get it. */
export type Blame = 'node' | 'either' | 'workload';

export interface Diagnosis {
  fault: Fault;
  blame: Blame;
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

/** A pod's spec or annotations can cause these on any node. */
const ASKED_FOR = anyOf(
  /no runtime for .{1,80} is configured|RuntimeHandler .{1,80} not supported|runtimeclass.{0,80} not found/,
  /network host not found|network-?attachment-?definition|sysctl|\bhost ?port|port ?mapping/,
  /credential ?spec|\bgmsa\b|user name or password is incorrect|user process token|failed to logon user/,
  /(?:secret|configmap)s? \S+ not found|pods? \S+ not found|(?:invalid|construct FQDN from pod) hostname|hostname.{0,80} too long/,
  /cni\.projectcalico\.org\/|specified ip ?pool|requested (?:ip|address)\b(?! is not valid in its context)/,
  /(?:pars\w+|invalid) (?:\w+ ){0,6}annotation|from annotations/,
);
const PAUSE_IMAGE = /sandbox image|failed (?:pulling|to pull) image|No such image|\bimage \S*pause/i;
const WRONG_BUILD =
  /no match for platform|no matching manifest|operating system (?:of the container )?does not match|0xc0370101|cannot be used on this platform|image is incompatible/i;
const NO_ADDRESS = anyOf(
  /no (?:more )?(?:free |available )?(?:ip ?|ipv4 )?(?:address(?:es)?|ips) (?:are )?(?:available|left)/,
  /no (?:more )?(?:free|available) (?:ip |ipv4 )?(?:address|ips?\b|affine blocks)|not enough ips|range is full/,
  /(?:address|ip|subnet|pool|range)\w* (?:is |are |has been )?exhausted|InsufficientFreeAddresses|InsufficientCidrBlocks/,
  /out of (?:ip ?)?(?:addresses|ips)\b|all (?:ip )?addresses are in use/,
  /failed to assign an ip address|Assigned 0 out of \d+ requested|failed to request \d+ IPv4 addresses/,
);
const HNS =
  /\bhcn[A-Z:]|\bhns(?:Call)?\b|HNS(?:Endpoint|Network)|HostCompute(?:Endpoint|Network|Namespace)|Host Network(?:ing)? Service|0x803b00/i;
/** HNS also refuses a port that is taken and a policy that is invalid, and a pod's hostPort leads to both. */
const HNS_REFUSAL =
  /port already exists|0x803b0013|policy configuration is invalid|0x803b000d|being used by another process/i;
const CNI =
  /\bcni\b|plugin type=|network ?plugin|(?:set ?up|destroy|tear ?down|remove|create) (?:pod )?network|network for (?:sandbox|pod)|network is not ready/i;
const CNI_LOCK = /store lock|locking store|store is locked|acquir\w+ (?:\w+ )?lock/i;
const CNI_BROKEN = anyOf(
  /not initialized|uninitialized|failed to find plugin|no (?:valid )?networks? (?:config )?found|failed to load (?:cni|netconf)/,
  /actively refused|connection refused|unexpected end of JSON|invalid character|netplugin failed|failed to (?:start|initialize)/,
  /subnet\.env|nodename|strict affinity|Unauthorized|error getting ClusterInformation|cannot find the (?:file|path)/,
  /no connection could be made|\bnetwork (?:name )?(?!host )\S+ not found/,
);
/** A pod's annotations can choose a pool of Calico's, or a further network of Multus's. */
const CHOSEN_NETWORK = /No IPs available in pools|error adding container to network/i;
const DISK_FULL =
  /not enough space on the disk|no space left on device|\bdisk is full|(?:insufficient|not enough|out of) disk space/i;
const NO_MEMORY = /paging file is too small|Insufficient system resources|Not enough (?:memory resources|storage)/i;
const RUNTIME_UNREACHABLE = /code = Unavailable|Cannot connect to the Docker daemon|error during connect/i;
const RUNTIME_PIPE =
  /pipe[\\/]+(?:containerd-containerd|docker_engine|dockershim|cri-dockerd)\b.{0,40}(?:cannot find|timed? ?out|busy)/i;
const RUNTIME_DOWN = anyOf(RUNTIME_UNREACHABLE, RUNTIME_PIPE);
const RUNTIME_SLOW = anyOf(
  /deadline ?exceeded|operation timeout|timed out|timeout (?:waiting|period|expired)|i\/o timeout/,
  /failed to reserve (?:sandbox|container) name|is reserved for|ttrpc: closed|failed to start shim/,
);

type Rule = [fault: Fault, blame: Blame, ...all: RegExp[]];

/** The first that fits counts: a plugin quotes the error of HNS, and the runtime quotes both. */
const SANDBOX_RULES: Rule[] = [
  ['diskFull', 'node', DISK_FULL],
  ['pauseImageUnfit', 'node', WRONG_BUILD],
  ['pauseImageGone', 'node', PAUSE_IMAGE],
  ['eksAddress', 'either', /vpc\.amazonaws\.com\/PrivateIPv4Address/],
  ['unrecognised', 'workload', ASKED_FOR],
  ['addressesUsedUp', 'either', NO_ADDRESS, CHOSEN_NETWORK],
  ['addressesUsedUp', 'node', NO_ADDRESS],
  ['hns', 'either', HNS, HNS_REFUSAL],
  ['hns', 'node', HNS],
  ['cniLock', 'node', CNI, CNI_LOCK],
  ['cni', 'either', CHOSEN_NETWORK],
  ['cni', 'node', CNI, CNI_BROKEN],
  ['cni', 'either', CNI],
  ['memoryUsedUp', 'either', NO_MEMORY],
  ['runtime', 'node', RUNTIME_DOWN],
  ['runtime', 'either', RUNTIME_SLOW],
];

/** Most containers that fail to start have only their own image, command or volumes to blame. */
const CONTAINER_RULES: Rule[] = [
  ['diskFull', 'either', DISK_FULL],
  [
    'unrecognised',
    'workload',
    anyOf(ASKED_FOR, /\bpull|ImagePull|PostStart|\bhook\b|\bvolume\b|failed to sync \w+ cache/),
  ],
  ['hns', 'either', anyOf(HNS, /attach namespace failed/)],
  ['memoryUsedUp', 'either', NO_MEMORY],
  // Not RUNTIME_PIPE: monitoring agents mount a runtime's pipe, and fail in those words on a node with another runtime.
  ['runtime', 'node', RUNTIME_UNREACHABLE],
  ['runtime', 'either', anyOf(RUNTIME_SLOW, /ComputeSystem.{0,80}RPC server is unavailable/)],
  ['unrecognised', 'either', /(?:Prepare|Activate|CreateScratch)Layer/i],
];

const STOP_RULES: Rule[] = [
  ['hns', 'node', HNS],
  ['cni', 'node', CNI, anyOf(CNI_LOCK, CNI_BROKEN)],
  ['cni', 'either', CNI],
  ['runtime', 'node', RUNTIME_DOWN],
  ['runtime', 'either', RUNTIME_SLOW],
];

const RULES: Record<Step, { rules: Rule[]; otherwise: Blame }> = {
  sandbox: { rules: SANDBOX_RULES, otherwise: 'either' },
  container: { rules: CONTAINER_RULES, otherwise: 'workload' },
  stop: { rules: STOP_RULES, otherwise: 'either' },
};

/** Names of pods and containers are the user's choice, and a pod called hns-exporter says nothing about HNS. */
const OWN_NAMES = /\b(pod|container|sandbox name|container name|name|for) \\*"[^"]*"/g;
const OWN_PATH = /\/namespaces\/[\w./-]+/g;

/** Some plugins name the pod without quotes. A name of one word stays, since it may be a word of the error too. */
export function diagnoseMessage(step: Step, message: string, pod?: { namespace?: string; name?: string }): Diagnosis {
  const { rules, otherwise } = RULES[step];
  const names = [`${pod?.namespace}/${pod?.name}`, ...(pod?.name?.includes('-') ? [pod.name] : [])];
  const text = names
    .reduce((masked, name) => masked.replaceAll(name, 'x'), message)
    .replace(OWN_NAMES, '$1 "x"')
    .replace(OWN_PATH, '/x');
  const rule = rules.find(([, , ...all]) => all.every((pattern) => pattern.test(text)));
  return rule ? { fault: rule[0], blame: rule[1] } : { fault: 'unrecognised', blame: otherwise };
}

const MAX_MESSAGE_LENGTH = 1000;

/**
 * A runtime's message, fit to keep. Docker appends the container's whole configuration, with its environment. Without
 * the IDs, which differ at each attempt, many pods can share one copy.
 */
export function runtimeMessage(message: string): string {
  const text = message.replace(/\(?extra info: .*/is, '').replace(/\b[0-9a-f]{64}\b/g, '<id>');
  // A copy, because a substring would keep the whole message in memory.
  return structuredClone(oneLine(text, MAX_MESSAGE_LENGTH));
}

const WRAPPING = new RegExp(
  [
    /\(combined from similar events\): |^Error: |Failed (?:to )?create pod sandbox: |error killing pod: /,
    /failed to "KillPod\w+" for "[^"]*" with \w+: "?|rpc error: code = Unknown desc = /,
    /failed to set ?up network for sandbox "[^"]*": | \\*"?<id>\\*"?| \{"Success".*/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** The telling part of a runtime's message. Go puts what failed first and why last. */
export function gistOf(message: string, maxLength: number): string {
  const text = message.replace(WRAPPING, '').trim();
  const half = Math.floor((maxLength - 5) / 2);
  return text.length <= maxLength ? text : `${text.slice(0, half)} ... ${text.slice(-half)}`;
}

/** One pod that is stuck on a node. */
export interface StuckPod extends Diagnosis {
  namespace: string;
  name: string;
  /** Tells workloads apart: the top owner, or the pod itself. */
  workload: string;
  step: Step;
  /** What the kubelet or the runtime said; empty if nothing. */
  message: string;
  /** When it first and last failed. */
  sinceMs: number;
  lastMs: number;
  /** Until then it is not stuck, only using its grace period. */
  notBeforeMs?: number;
}

/** All that the checks know of a node's pods. */
export interface PodReport {
  stuck: readonly StuckPod[];
  /** A pod that no node will take for want of an EKS address. It is the same in every node's report. */
  unaddressed?: StuckPod;
  /** When a pod with a network of its own last started here; 0 if none is known to have. */
  lastStartMs: number;
  /** The DaemonSets whose pod here is Ready, as `namespace/name`. */
  readyDaemonSets: readonly string[];
}
