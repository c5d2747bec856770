import type { V1RuntimeClass } from '@kubernetes/client-node';
import { API_VERSION, BUILD_LABEL, GROUP, KIND, OS_LABEL, POOL_LABEL } from '../../api/names.ts';
import { distinctBy } from '../../model/group.ts';
import type { WindowsNode } from '../../model/node.ts';
import type { Pool, PoolSpec, ValidPool } from '../../api/pool.ts';
import { resolveBuild } from '../../api/releases.ts';
import { labelValue, selects, type Labels } from '../../model/selector.ts';
import { formatTaint, isOsTaint, OS_TAINT, type Taint } from '../../model/taint.ts';
import { compareText } from '../../model/text.ts';
import { buildLabel } from '../../windows/builds.ts';
import { isGateTaint } from '../marks/desired.ts';
import type { StallCause } from './stall.ts';

export interface RuntimeClassInput {
  pool: ValidPool;
  members: readonly Pick<WindowsNode, 'taints'>[];
  /** Nodes that the pool selects and another pool owns. */
  lost: readonly Pick<WindowsNode, 'labels'>[];
  /** The pool's class as it is now. */
  current: V1RuntimeClass | undefined;
}

export interface RuntimeClassChange {
  action: 'create' | 'update' | 'delete';
  pool: string;
  name: string;
  /** Undefined for a deletion. */
  desired: V1RuntimeClass | undefined;
}

export interface RuntimeClassPlan {
  /** In the order in which to make them. */
  changes: RuntimeClassChange[];
  conflict?: StallCause;
  /** The pool that has the wanted name is about to delete its class. */
  awaitsHandover: boolean;
}

/** A node chooses the taints that it registers with, so their number needs a bound. */
const MAX_OS_TAINTS = 16;

/** An Audit or invalid pool's class stays as it is. */
export function planRuntimeClasses(
  pool: Pool,
  classes: { byName: ReadonlyMap<string, V1RuntimeClass>; enforcing: readonly ValidPool[] } | undefined,
  nodes: Pick<RuntimeClassInput, 'members' | 'lost'>,
): RuntimeClassPlan {
  if (!classes || !pool.spec || pool.mode === 'Audit') return { changes: [], awaitsHandover: false };
  const { byName, enforcing } = classes;
  const name = runtimeClassName(pool);
  const current = name === undefined ? undefined : byName.get(name);
  const old = [...byName].filter(([other, object]) => other !== name && owningPool(object) === pool.name);
  const deletions = (handedOver: boolean): RuntimeClassChange[] =>
    old
      .filter(([, object]) => isHandedOver(object, enforcing) === handedOver)
      .map(([other]) => ({ action: 'delete', pool: pool.name, name: other, desired: undefined }));
  const changes = deletions(true);
  if (current && isHandedOver(current, enforcing)) return { changes, awaitsHandover: true };
  const conflict = classConflict(pool, current);
  if (conflict) return { changes, conflict, awaitsHandover: false };
  const desired = desiredRuntimeClass({ pool, ...nodes, current });
  if (desired && name !== undefined && !(current && effectOf(current) === effectOf(desired))) {
    changes.push({ action: current ? 'update' : 'create', pool: pool.name, name, desired });
  }
  return { changes: [...changes, ...deletions(false)], awaitsHandover: false };
}

/** All that winpool sets in a class. The owner's uid matters: the garbage collector deletes a class with an old one. */
function effectOf({
  metadata,
  handler,
  scheduling: { nodeSelector = {}, tolerations = [] } = {},
}: V1RuntimeClass): string {
  const owners = metadata?.ownerReferences?.map(({ uid }) => uid);
  const selector = Object.entries(nodeSelector).map(([key, value]) => `${key}=${value}`);
  const tolerated = tolerations.map(({ key, operator, value, effect }) => [key, operator, value, effect]);
  return JSON.stringify([owners, handler, selector.sort(), tolerated]);
}

export function runtimeClassName({ name, spec }: ValidPool): string | undefined {
  return spec.runtimeClass && (spec.runtimeClass.name ?? name);
}

/** The names of the pools that want a class of this name. */
export function claimantsOf(className: string, enforcing: readonly ValidPool[]): string[] {
  return enforcing.filter((pool) => runtimeClassName(pool) === className).map(({ name }) => name);
}

/** The name of the pool that made this class, if one did. */
export function owningPool({ metadata }: V1RuntimeClass): string | undefined {
  return metadata?.ownerReferences?.find(
    ({ apiVersion, kind, controller }) => controller && kind === KIND && apiVersion.startsWith(`${GROUP}/`),
  )?.name;
}

/** `current` is the class that has the name that the pool wants. */
function classConflict(pool: ValidPool, current: V1RuntimeClass | undefined): StallCause | undefined {
  if (!current || owningPool(current) === pool.name) return undefined;
  const message = `RuntimeClass ${runtimeClassName(pool)} exists and is not this pool's. Delete it, or change runtimeClass.name.`;
  return { pool: pool.name, reason: 'RuntimeClassConflict', message };
}

/**
 * A renamed class stays until its successor exists, unless another pool wants the name. Two pools that swap names would
 * otherwise wait for each other.
 */
export function isHandedOver(object: V1RuntimeClass, enforcing: readonly ValidPool[]): boolean {
  const claimants = claimantsOf(object.metadata?.name ?? '', enforcing);
  const owner = enforcing.find(({ name }) => name === owningPool(object));
  return owner !== undefined && claimants.length > 0 && !claimants.includes(owner.name);
}

export function desiredRuntimeClass(input: RuntimeClassInput): V1RuntimeClass | undefined {
  const { name, uid, spec } = input.pool;
  if (!spec.runtimeClass) return undefined;
  const tolerations = toleratedTaints(input).map(({ key, value, effect }) => ({
    key,
    operator: 'Equal',
    ...(value ? { value } : {}),
    effect,
  }));
  return {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: {
      name: runtimeClassName(input.pool),
      ownerReferences: [{ apiVersion: API_VERSION, kind: KIND, name, uid, controller: true }],
    },
    handler: spec.runtimeClass.handler,
    scheduling: { nodeSelector: nodeSelector(input), ...(tolerations.length > 0 && { tolerations }) },
  };
}

/** At zero nodes an autoscaler knows only the platform's labels, so the pool's own is the last resort. */
function nodeSelector({ pool: { name, spec }, lost }: RuntimeClassInput): Labels {
  const builds = [...new Set(spec.builds?.map((build) => resolveBuild(build) ?? 0))];
  const facts: Labels = {
    [OS_LABEL]: 'windows',
    ...(builds.length === 1 && { [BUILD_LABEL]: buildLabel(builds[0] ?? 0) }),
  };
  const { equalities, complete } = asEqualities(spec);
  // A label that the pool overwrites is no longer on its nodes.
  const usable = equalities.filter(
    ([key, value]) => (labelValue({ ...spec.labels, ...facts }, key) ?? value) === value,
  );
  const matchLabels = { ...Object.fromEntries(usable), ...facts };
  const exact =
    complete && usable.length === equalities.length && !lost.some(({ labels }) => selects({ matchLabels }, labels));
  return exact ? matchLabels : { ...matchLabels, [POOL_LABEL]: name };
}

function asEqualities(spec: PoolSpec): { equalities: (readonly [string, string])[]; complete: boolean } {
  const { matchLabels = {}, matchExpressions = [] } = spec.nodeSelector ?? {};
  const single = matchExpressions.filter(({ operator, values }) => operator === 'In' && values?.length === 1);
  return {
    equalities: [...Object.entries(matchLabels), ...single.map(({ key, values }) => [key, values?.[0] ?? ''] as const)],
    complete: single.length === matchExpressions.length,
  };
}

function toleratedTaints({ pool: { spec }, members, current }: RuntimeClassInput): Taint[] {
  const declared = spec.taints ?? [];
  // With no node to look at, the platform's taint stays tolerated, or no pod could wake the pool.
  const remembered = (current?.scheduling?.tolerations ?? []).map(({ key = '', value, effect = '' }) => ({
    key,
    value,
    effect,
  }));
  const seen = members.length > 0 ? members.flatMap(({ taints }) => taints) : remembered;
  const platform = seen.filter(
    (taint) => isOsTaint(taint) && !isGateTaint(spec, taint) && taint.key !== spec.quarantine?.taintKey,
  );
  const own = spec.osTaint === 'Auto' && !declared.some(isOsTaint) ? [OS_TAINT] : [];
  return distinct([...declared, ...own, ...distinct(platform).slice(0, MAX_OS_TAINTS)]);
}

function distinct(taints: readonly Taint[]): Taint[] {
  return distinctBy(taints, formatTaint).sort((a, b) => compareText(formatTaint(a), formatTaint(b)));
}
