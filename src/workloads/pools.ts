// What the pools add to the picture of a node: the taints that come and go, and the classes that select it.
import { POOL_LABEL } from '../api/names.ts';
import type { Pool, ValidPool } from '../api/pool.ts';
import { selects } from '../model/selector.ts';
import type { Taint } from '../model/taint.ts';
import { indexPools } from '../policy/node/membership.ts';
import { desiredRuntimeClass } from '../policy/pool/runtime-class.ts';
import { runtimeClassSchema, type RuntimeClass } from './pod-spec.ts';
import type { ClusterNode } from './workload.ts';

/** The nodes with the quarantine and gate taints of the enforcing pools that select them, none of which lasts. */
export function withPoolTaints(nodes: readonly ClusterNode[], pools: readonly Pool[]): ClusterNode[] {
  const enforcing = pools.flatMap(({ spec }) => (spec?.mode === 'Enforce' ? spec : []));
  return nodes.map((node) => {
    if (node.os !== 'windows') return node;
    const keys = enforcing
      .filter(({ nodeSelector }) => selects(nodeSelector, node.labels))
      .flatMap(({ quarantine, startupGate }) => [
        ...(quarantine ? [quarantine.taintKey] : []),
        ...(startupGate?.taintKeys ?? []),
      ]);
    if (keys.length === 0) return node;
    return {
      ...node,
      taints: node.taints.filter(({ key }) => !keys.includes(key)),
      temporaryTaints: [
        ...keys.map((key): Taint => ({ key, effect: 'NoSchedule' })),
        ...(node.temporaryTaints ?? []),
        ...node.taints.filter(({ key }) => keys.includes(key)),
      ],
    };
  });
}

/**
 * The classes that the `proposed` of these pools would add to those that exist. Such a class may select by its pool's
 * label, so the nodes of that pool are given it.
 */
export function withPoolClasses(
  { nodes, classes }: { nodes: readonly ClusterNode[]; classes: readonly RuntimeClass[] },
  pools: readonly Pool[],
  proposed: readonly Pool[],
): { nodes: ClusterNode[]; classes: RuntimeClass[] } {
  const { enforcing } = indexPools(pools);
  const takes = ({ spec }: ValidPool, { os, labels }: ClusterNode): boolean =>
    os === 'windows' && selects(spec.nodeSelector, labels);
  const ownerOf = (node: ClusterNode): ValidPool | undefined => enforcing.find((pool) => takes(pool, node));
  const added = new Map<ValidPool, RuntimeClass>();
  for (const pool of enforcing.filter((one) => proposed.includes(one))) {
    const selected = nodes.filter((node) => takes(pool, node));
    const members = selected.filter((node) => ownerOf(node) === pool);
    const lost = selected.filter((node) => ownerOf(node) !== pool);
    const desired = desiredRuntimeClass({ pool, members, lost, current: undefined });
    if (desired && !classes.some(({ metadata }) => metadata.name === desired.metadata?.name))
      added.set(pool, runtimeClassSchema.parse(desired));
  }
  return {
    classes: [...classes, ...added.values()],
    nodes: nodes.map((node) => {
      const owner = added.size > 0 ? ownerOf(node) : undefined;
      return owner && added.has(owner) ? { ...node, labels: { ...node.labels, [POOL_LABEL]: owner.name } } : node;
    }),
  };
}
