// Which workloads a change of labels and taints would cost their place on Windows.
import { OS_LABEL } from '../api/names.ts';
import { getOrCompute } from '../model/memo.ts';
import { ownerId, type Owner } from '../model/owner.ts';
import { labelValue } from '../model/selector.ts';
import { formatTaint, type Taint } from '../model/taint.ts';
import { plural, someOf } from '../model/text.ts';
import { fix, selectorLines, setInSpec, tolerationLines, updateAdvice } from './fixes.ts';
import { Fleet } from './fleet.ts';
import { knownBuilds, provenBuilds } from './images.ts';
import { intentOf } from './intent.ts';
import { describeUntolerated } from './nearest.ts';
import { admit, canLand, labelTests, selectsNode, untoleratedTaints, type Constraints } from './placement.ts';
import type { Intent } from './problem.ts';
import { compareOwners, type ClusterNode, type RuntimeClasses, type Workload } from './workload.ts';

export interface Change {
  /** Every node as it is. Linux ones may be left out, but they help to tell which OS a workload is for. */
  before: readonly ClusterNode[];
  /** The nodes as they would be, matched by name. One that is left out does not change. */
  after: readonly ClusterNode[];
  runtimeClasses: RuntimeClasses;
  /** The classes as they would be, if they change too. */
  runtimeClassesAfter?: RuntimeClasses;
}

export interface Displaced extends Owner {
  /** The Windows nodes that it can land on today, and then could not. */
  lostNodes: string[];
  /** How many it would still have. Above zero only for a DaemonSet. */
  remainingNodes: number;
  /** What would be in its way; a taint, if labels would be too. */
  blockedBy: 'Taint' | 'Label' | 'RuntimeClass';
  message: string;
  /** YAML: a comment, then any lines to add. */
  fix: string;
}

/** The same for all workloads with the same constraints. */
interface Loss extends Omit<Displaced, keyof Owner | 'fix'> {
  /** What would be in the way; undefined if that is its RuntimeClass. */
  obstacles: Obstacles | undefined;
}

interface Obstacles {
  taints: Taint[];
  labelKeys: string[];
}

/**
 * Workloads that could land on no Windows node any more, and DaemonSets that would lose some. A Linux workload that
 * the change keeps off Windows has lost nothing.
 */
export function findDisplaced(workloads: readonly Workload[], change: Change): Displaced[] {
  const fleet = new Fleet(change.before);
  const changed = new Map(change.after.map((node) => [node.name, node]));
  const pairs = fleet.windows.map((node): Pair => [node, changed.get(node.name) ?? node]);
  const losses = new Map<string, Loss | undefined>();
  const found = new Map<string, Displaced>();
  for (const workload of workloads) {
    const before = admit(workload, change.runtimeClasses);
    if (before.outcome !== 'admitted' || workload.basis === 'failed') continue;
    const { os } = intentOf(workload, { fleet, runtimeClasses: change.runtimeClasses });
    if (os === 'linux') continue;
    const admission = admit(workload, change.runtimeClassesAfter ?? change.runtimeClasses);
    const after = admission.outcome === 'admitted' ? admission.constraints : undefined;
    if (workload.basis === 'rollout' && after) continue;
    const { kind, namespace, name } = workload;
    const unfit = unfitBuilds(workload, fleet, change.runtimeClasses);
    const key = JSON.stringify([before.constraints, after, kind === 'DaemonSet', unfit]);
    const loss = getOrCompute(losses, key, () => {
      const usable = pairs.filter(([{ build }]) => build === undefined || !unfit.includes(build));
      return lossOf(usable, before.constraints, after, {
        everyNode: kind === 'DaemonSet',
        anyBuild: unfit.length === 0,
      });
    });
    if (!loss) continue;
    const { obstacles, ...rest } = loss;
    found.set(ownerId(workload), { kind, namespace, name, ...rest, fix: remedy(workload, os, obstacles) });
  }
  return [...found.values()].sort(compareOwners);
}

/** The fleet's builds that cannot run its images. A pod that is running on one outweighs a tag. */
function unfitBuilds(workload: Workload, fleet: Fleet, runtimeClasses: RuntimeClasses): number[] {
  const images = knownBuilds({ workload, runtimeClasses });
  const proven = provenBuilds({ workload, fleet });
  return fleet.builds.filter((host) => !proven.includes(host) && images.some(({ runsOn }) => !runsOn({ build: host })));
}

type Pair = [before: ClusterNode, after: ClusterNode];

function lossOf(
  pairs: Pair[],
  before: Constraints,
  after: Constraints | undefined,
  { everyNode, anyBuild }: { everyNode: boolean; anyBuild: boolean },
): Loss | undefined {
  const keeps = ([, node]: Pair): boolean => after !== undefined && canLand(after, node);
  if (!everyNode && pairs.some(keeps)) return undefined;
  const lost = pairs.filter((pair) => canLand(before, pair[0]) && !keeps(pair));
  if (lost.length === 0) return undefined;
  const lostNodes = lost.map(([node]) => node.name);
  const remainingNodes = pairs.filter(keeps).length;
  const obstacles = after && obstaclesOf(lost, after);
  const cause = obstacles
    ? explain(obstacles, before)
    : 'its RuntimeClass would be gone, or conflict with its nodeSelector';
  const effect =
    remainingNodes > 0
      ? `get no new pod on ${plural(lost.length, 'Windows node')} (${someOf(lostNodes, 3)})`
      : `fit no Windows node${anyBuild ? '' : ' that can run its image'}`;
  return {
    lostNodes,
    remainingNodes,
    blockedBy: obstacles ? (obstacles.taints.length > 0 ? 'Taint' : 'Label') : 'RuntimeClass',
    message: `It would ${effect}: ${cause}. Running pods stay until they are replaced.`,
    obstacles,
  };
}

function obstaclesOf(lost: Pair[], constraints: Constraints): Obstacles {
  const taints = new Map<string, Taint>();
  const labels = new Set<string>();
  const keys = labelTests(constraints).map(({ key }) => key);
  for (const [before, after] of lost) {
    for (const taint of untoleratedTaints(constraints, after)) taints.set(formatTaint(taint), taint);
    if (selectsNode(constraints, after)) continue;
    const changed = keys.filter((key) => labelValue(before.labels, key) !== labelValue(after.labels, key));
    for (const key of changed.length > 0 ? changed : keys) labels.add(key);
  }
  return { taints: [...taints.values()], labelKeys: [...labels] };
}

function explain({ taints, labelKeys }: Obstacles, { tolerations }: Constraints): string {
  const untolerated = someOf(taints.map((taint) => describeUntolerated(taint, tolerations)));
  return [
    ...(untolerated ? [`it does not tolerate ${untolerated}`] : []),
    ...(labelKeys.length > 0 ? [`what it asks of ${someOf(labelKeys)} would no longer match`] : []),
  ].join(', and ');
}

function remedy(workload: Workload, os: Intent['os'], obstacles: Obstacles | undefined): string {
  if (!obstacles) return fix('Name another RuntimeClass, or keep this one as it is.');
  const { taints, labelKeys } = obstacles;
  const tolerations = tolerationLines(workload, taints);
  if (labelKeys.length === 0) return updateAdvice(workload, taints) + setInSpec(tolerations);
  return fix(`Keep ${someOf(labelKeys)} as it is on the nodes, or select them without it:`, {
    ...selectorLines(workload, os === 'both' ? {} : { [OS_LABEL]: os }, labelKeys),
    ...tolerations,
  });
}
