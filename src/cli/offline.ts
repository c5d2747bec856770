// The cluster that `--offline` assumes: what the files say of it, with their pools applied.
import type { V1Node, V1RuntimeClass, V1Taint } from '@kubernetes/client-node';
import { ASSUMED_LINUX_NODE, nodesOfPool, usualNodes } from '../advice/assumed-nodes.ts';
import { worstFirst } from '../api/finding.ts';
import { NODES_PATH, POOLS_PATH, RUNTIME_CLASSES_PATH } from '../api/names.ts';
import type { Pool } from '../api/pool.ts';
import type { ClusterReader, Listing, Skipped } from '../cluster/reader.ts';
import { nodeSchema } from '../cluster/snapshot/contents.ts';
import { SnapshotReader } from '../cluster/snapshot/reader.ts';
import { emptySnapshot, PackedList } from '../cluster/snapshot/snapshot.ts';
import { formatSource, InputError } from '../files/source.ts';
import { ApiError, ConfigError } from '../kube/errors.ts';
import { toWindowsNode } from '../model/node.ts';
import { formatTaint } from '../model/taint.ts';
import { plural, someOf } from '../model/text.ts';
import { settleFleet } from '../policy/fleet.ts';
import { forecastRuntimeClasses } from '../policy/forecast.ts';
import { indexPools } from '../policy/node/membership.ts';
import { releaseName } from '../windows/builds.ts';
import { BUNDLED_CATALOG } from '../windows/updates/catalog.ts';
import { labelTests, ownConstraints } from '../workloads/placement.ts';
import type { ClusterView } from '../workloads/problem.ts';
import { reviewWorkloads, type Review } from '../workloads/review.ts';
import { describeError } from '../workloads/templates.ts';
import { describeOwner, toClusterNode, type Workload } from '../workloads/workload.ts';
import type { OfflineFlag, ReaderFlags } from './connection.ts';
import { withCluster, type Session } from './session.ts';
import { nameOf, type Manifest } from './input/parse.ts';
import { Terminal } from './output/terminal.ts';
import { isMeantAsPool, proposedPool, readProposals, validateProposals } from './plan/proposals.ts';
import { runtimeClassesIn } from './workloads/manifests.ts';

/** Labels that Kubernetes or a platform sets, so that a real node has them although no file says so. */
const PLATFORM_LABEL =
  /^agentpool$|(^|\.)(kubernetes\.io|k8s\.io|azure\.com|amazonaws\.com|eksctl\.io|google\.com|gke\.io|karpenter\.sh|k8s\.aws|openshift\.io)\//;

/** The key `offline` of a report in JSON. */
export interface Assumptions {
  assumed: string[];
  notChecked: string[];
}

/** `withCluster`, for a command that can also judge files by themselves. */
export function withClusterOrOffline<T>(
  options: ReaderFlags & OfflineFlag,
  manifests: readonly Manifest[],
  signal: AbortSignal,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  if (!options.offline) {
    return withCluster(options, signal, work).catch((error: unknown) => {
      if (!(error instanceof ConfigError) || manifests.length === 0) throw error;
      throw new Error(`${error.message}\nTo do without a cluster, pass --snapshot FILE or --offline.`);
    });
  }
  if (manifests.length === 0) throw new Error('--offline needs -f, with the manifests to check.');
  const terminal = new Terminal();
  return work({ reader: new OfflineReader(manifests, terminal, signal), terminal });
}

/** For a command that has no finding for an invalid pool. Offline it throws, since the nodes are assumed from the pools. */
export function reportInvalidPools({ reader, terminal }: Session, manifests: readonly Manifest[]): void {
  const pools = manifests.filter(isMeantAsPool);
  if (reader instanceof OfflineReader) readProposals(pools);
  for (const { pool, source, message } of validateProposals(pools).problems)
    terminal.warn(`${formatSource(source)}: pool ${pool} is invalid: ${message}`);
}

/** `reviewWorkloads`, which offline leaves out what only a real cluster can tell. */
export function reviewWith(reader: ClusterReader, workloads: readonly Workload[], cluster: ClusterView): Review {
  return reader instanceof OfflineReader ? reader.review(workloads, cluster) : reviewWorkloads(workloads, cluster);
}

export class OfflineReader extends SnapshotReader {
  readonly assumptions: Assumptions;
  /** The names of the Nodes in the files. Every other node is made up, so nothing can be said of its state. */
  readonly realNodes: ReadonlySet<string>;
  private readonly cluster: AssumedCluster;

  constructor(manifests: readonly Manifest[], terminal: Terminal, signal: AbortSignal) {
    const snapshot = emptySnapshot(Date.now(), { name: 'offline', namespace: undefined });
    super(snapshot, terminal, signal);
    const given = nodesIn(manifests);
    const pools = validateProposals(manifests.filter(isMeantAsPool)).proposals.map((one) =>
      proposedPool(one, undefined),
    );
    const brought = runtimeClassesIn(manifests).map(({ metadata }) => metadata.name);
    const { runtimeClasses, ...cluster } = assumeCluster(given, pools, snapshot.timeMs);
    // A pool's class is left out if the files have one of that name, so that the conflict between them is found.
    const ofPools = runtimeClasses.filter(({ metadata }) => !brought.includes(metadata?.name ?? ''));
    snapshot.lists.set(NODES_PATH, new PackedList(cluster.nodes));
    snapshot.lists.set(POOLS_PATH, new PackedList());
    snapshot.lists.set(RUNTIME_CLASSES_PATH, new PackedList(ofPools));
    const classNames = [...brought, ...ofPools.map(({ metadata }) => metadata?.name)];
    this.cluster = { ...cluster, classNames };
    this.realNodes = new Set(given.map(({ metadata }) => metadata?.name ?? ''));
    this.assumptions = {
      assumed: [
        ...(given.length > 0 ? [`the ${plural(given.length, 'Node')} in the files`] : []),
        ...cluster.nodes.filter(({ metadata }) => !this.realNodes.has(metadata?.name ?? '')).map(describeNode),
        'no other node, label, taint or pool; a Node in the files adds one',
      ],
      notChecked: [
        'workloads that are not in the files, and whether they would lose their place',
        "the real nodes' updates, runtimes and kubelets",
        'GMSA credential specs and their webhook',
      ],
    };
  }

  /** The assumed cluster has no version, and no ConfigMap. */
  override get<T>({ path }: Listing): Promise<T> {
    return path === '/version' ? Promise.resolve({} as T) : Promise.reject(new ApiError(404, `${path} is not assumed`));
  }

  /** No permission is missing, and `assumptions` says what the report goes without. */
  override skip(_part: Skipped): void {}

  /** A workload whose place depends on what only the real cluster knows is judged by its spec alone. */
  review(workloads: readonly Workload[], cluster: ClusterView): Review {
    const keys = new Set(this.cluster.nodes.flatMap(({ metadata }) => Object.keys(metadata?.labels ?? {})));
    const [placed, unplaced]: [Workload[], Workload[]] = [[], []];
    for (const workload of workloads) {
      const doubt = this.doubtAbout(workload, keys);
      (doubt ? unplaced : placed).push(workload);
      if (doubt)
        this.assumptions.notChecked.push(`where ${describeOwner(workload)} (${workload.source}) can land: ${doubt}`);
    }
    const review = reviewWorkloads(placed, cluster);
    const rest = reviewWorkloads(unplaced, { ...cluster, fleet: undefined, runtimeClasses: undefined });
    return {
      ...review,
      workloads: review.workloads + rest.workloads,
      findings: [...review.findings, ...rest.findings].sort(worstFirst),
    };
  }

  private doubtAbout({ template: { spec } }: Workload, labelKeys: ReadonlySet<string>): string | undefined {
    const { runtimeClassName, nodeName } = spec;
    if (runtimeClassName && !this.cluster.classNames.includes(runtimeClassName))
      return `the files have no RuntimeClass ${runtimeClassName}`;
    if (nodeName && !this.realNodes.has(nodeName)) return `the files have no Node ${nodeName}`;
    const unknown = labelTests(ownConstraints(spec))
      .filter(({ operator }) => operator !== 'NotIn' && operator !== 'DoesNotExist')
      .map(({ key }) => key)
      .filter((key) => !labelKeys.has(key) && (!this.cluster.described || PLATFORM_LABEL.test(key)));
    return unknown.length > 0 ? `the files do not say which nodes have ${someOf([...new Set(unknown)])}` : undefined;
  }
}

interface AssumedCluster {
  nodes: V1Node[];
  /** Whether the files have a Node or a pool. */
  described: boolean;
  classNames: (string | undefined)[];
}

function nodesIn(manifests: readonly Manifest[]): V1Node[] {
  const nodes = manifests
    .filter(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Node')
    .map((manifest): [string, V1Node] => {
      const parsed = nodeSchema.safeParse(withoutNulls(manifest.object));
      if (!parsed.success) throw new InputError(manifest, `Node ${nameOf(manifest)}: ${describeError(parsed.error)}`);
      const node = parsed.data as V1Node;
      return [nameOf(manifest), { ...node, metadata: { ...node.metadata, name: nameOf(manifest) } }];
    });
  return [...new Map(nodes).values()];
}

function withoutNulls(object: unknown): unknown {
  return JSON.parse(JSON.stringify(object, (_, value: unknown) => value ?? undefined));
}

function assumeCluster(
  given: readonly V1Node[],
  pools: readonly Pool[],
  nowMs: number,
): Omit<AssumedCluster, 'classNames'> & { runtimeClasses: V1RuntimeClass[] } {
  const valid = pools.filter((pool) => pool.spec !== undefined);
  const described = given.length + valid.length > 0;
  const bare = [ASSUMED_LINUX_NODE, ...given, ...(described ? valid.flatMap(nodesOfPool) : usualNodes())];
  const windows = bare.flatMap((node) => toWindowsNode(node) ?? []);
  const fleet = {
    nodes: windows,
    pools: indexPools(pools),
    evidence: new Map(),
    catalog: BUNDLED_CATALOG,
    serverVersion: '',
    nowMs,
  };
  const settled = settleFleet(fleet);
  const marks = new Map(settled.nodes.map(({ node }) => [node.name, node]));
  const nodes = bare.map((node): V1Node => {
    const marked = marks.get(node.metadata?.name ?? '');
    if (!marked) return node;
    const { labels, annotations, taints } = marked;
    return {
      ...node,
      metadata: { ...node.metadata, labels, annotations },
      spec: { ...node.spec, taints: taints as V1Taint[] },
    };
  });
  return { nodes, described, runtimeClasses: forecastRuntimeClasses(fleet, settled, []).after };
}

function describeNode(node: V1Node): string {
  const { name, build, taints } = toClusterNode(node);
  const system = build === undefined ? 'Linux' : `Windows Server ${releaseName(build)}`;
  return `${name}: ${system}, with ${taints.length > 0 ? someOf(taints.map(formatTaint)) : 'no taint'}`;
}
