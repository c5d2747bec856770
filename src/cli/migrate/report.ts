import type { Pool } from '../../api/pool.ts';
import { resolveBuild } from '../../api/releases.ts';
import { formatSource } from '../../files/source.ts';
import { groupBy } from '../../model/group.ts';
import { ownerId, type Owner } from '../../model/owner.ts';
import { compareText } from '../../model/text.ts';
import { releaseName } from '../../windows/builds.ts';
import { osOfImage } from '../../workloads/images.ts';
import { intentOf } from '../../workloads/intent.ts';
import {
  judgeMove,
  VERDICTS,
  type ImageVerdict,
  type Move,
  type Pin,
  type Target,
  type Verdict,
} from '../../workloads/migrate.ts';
import { containersOf, type Container } from '../../workloads/pod-spec.ts';
import type { ClusterView } from '../../workloads/problem.ts';
import { templatePath } from '../../workloads/templates.ts';
import { runtimeClassOf, type Workload } from '../../workloads/workload.ts';
import type { Manifest } from '../input/parse.ts';

/** For a manifest, its file and line. */
type Located<T> = T & { source?: string | undefined };

export interface WorkloadMove extends Located<Owner>, Omit<Move, 'images' | 'pins'> {
  images: Located<ImageVerdict>[];
  pins: Located<Pin>[];
}

export interface MigrateReport {
  target: { release: string; build: number };
  /** One for each workload that is not Ready. */
  findings: Located<Owner & { result: 'Fail' | 'Unknown'; problem: Verdict; message: string; fix: string }>[];
  workloads: WorkloadMove[];
  summary: {
    verdicts: Record<Verdict, number>;
    /** Those that keep the most workloads back come first. */
    imagesToRebuild: { image: string; workloads: number }[];
    /** How many workloads have something that keeps them off the target, whatever their images need. */
    pinned: number;
    /** Workloads that nothing shows to be for either system, with an image or RuntimeClass that could not be read. */
    undecided: Owner[];
    /** Both are absent if the nodes could not be read. */
    targetNodes: number | undefined;
    oldNodes: { release: string; nodes: number }[] | undefined;
    /** Their `builds` leave the target out, so a new node in them would fail. */
    poolsWithoutTarget: string[];
  };
}

export interface Inputs {
  workloads: readonly Workload[];
  manifests: readonly Manifest[];
  cluster: ClusterView;
  pools: readonly Pool[];
}

export function migrateReport(target: Target, { workloads, manifests, cluster, pools }: Inputs): MigrateReport {
  const bySource = new Map(manifests.map((manifest) => [formatSource(manifest), manifest]));
  const moves: WorkloadMove[] = [];
  const undecided: Owner[] = [];
  for (const variants of groupBy(workloads, (one) => `${ownerId(one)} ${one.source}`).values()) {
    const workload = asNextCreated(variants);
    const { kind, namespace, name, source = '' } = workload;
    const intents = variants.map((one) => intentOf(one, cluster));
    if (intents.some(({ os }) => os !== 'linux')) {
      const move = located(judgeMove(workload, target, cluster), bySource.get(source));
      moves.push({ kind, namespace, name, source: workload.source, ...move });
    } else if (intents.every(({ because }) => because === undefined) && mayHideItsOs(workload, cluster)) {
      undecided.push({ kind, namespace, name });
    }
  }
  const rank = ({ verdict }: WorkloadMove): number => VERDICTS.indexOf(verdict);
  moves.sort((a, b) => rank(a) - rank(b) || compareText(ownerId(a), ownerId(b)));
  const count = (verdict: Verdict): number => moves.filter((move) => move.verdict === verdict).length;
  const oldNodes = [...groupBy(target.oldNodes, ({ build = 0 }) => build)].sort(([a], [b]) => a - b);
  return {
    target: { release: releaseName(target.build), build: target.build },
    findings: moves.filter(({ verdict }) => verdict !== 'Ready').map(toFinding),
    workloads: moves,
    summary: {
      verdicts: {
        Ready: count('Ready'),
        NeedsSelector: count('NeedsSelector'),
        NeedsRebuild: count('NeedsRebuild'),
        Unknown: count('Unknown'),
      },
      imagesToRebuild: imagesToRebuild(moves),
      pinned: moves.filter(({ pins }) => pins.length > 0).length,
      undecided,
      targetNodes: cluster.fleet && target.nodes.length,
      oldNodes:
        cluster.fleet && oldNodes.map(([build, nodes]) => ({ release: releaseName(build), nodes: nodes.length })),
      poolsWithoutTarget: pools
        .filter(({ spec }) => spec?.builds?.every((name) => resolveBuild(name) !== target.build))
        .map(({ name }) => name),
    },
  };
}

/** An owner's next pod: its controller's template, which replaces that of any older pods, and what is injected into it. */
function asNextCreated(variants: [Workload, ...Workload[]]): Workload {
  const next =
    variants.find(({ basis }) => basis === 'rollout') ??
    variants.findLast(({ basis }) => basis === 'whole') ??
    variants[0];
  const { spec } = next.template;
  const withInjected = (field: 'initContainers' | 'containers'): Container[] => {
    const injected = variants.flatMap((one) =>
      (one.template.spec[field] ?? []).filter(({ name = '' }) => one.injected.includes(name)),
    );
    return [...groupBy([...(spec[field] ?? []), ...injected], ({ name, image }) => `${name} ${image}`).values()].map(
      ([first]) => first,
    );
  };
  const whole = { ...spec, initContainers: withInjected('initContainers'), containers: withInjected('containers') };
  return { ...next, template: { ...next.template, spec: whole }, injected: variants.flatMap((one) => one.injected) };
}

/** An image that could not be read may be for Windows. So may a RuntimeClass, unless an image is for Linux alone. */
function mayHideItsOs(workload: Workload, { runtimeClasses }: ClusterView): boolean {
  const { spec } = workload.template;
  const images = containersOf(spec).map(({ image = '' }) => image);
  if (images.some((image) => workload.readings?.get(image)?.state === 'unknown')) return true;
  if (!spec.runtimeClassName || runtimeClassOf(workload, runtimeClasses)) return false;
  return !images.some((image) => osOfImage(workload, image) === 'linux');
}

function located(move: Move, manifest: Manifest | undefined): Omit<WorkloadMove, keyof Owner> {
  if (!manifest) return move;
  const { file, kind, lineOf } = manifest;
  const spec = [...templatePath(manifest.apiVersion, kind), 'spec'];
  const at = (...path: PropertyKey[]): string => formatSource({ file, line: lineOf([...spec, ...path]) });
  const inits = move.images.filter(({ init }) => init).length;
  return {
    ...move,
    images: move.images.map((image, index) => ({
      ...image,
      source: image.init ? at('initContainers', index, 'image') : at('containers', index - inits, 'image'),
    })),
    pins: move.pins.map((pin) => ({ ...pin, source: at(pin.field, pin.key ?? '') })),
  };
}

function toFinding(move: WorkloadMove): MigrateReport['findings'][number] {
  const { kind, namespace, name, source, verdict, images, pins, doubt, fix } = move;
  const ofImages = images
    .filter((one) => one.verdict !== 'Ready')
    .map((one) => `The image ${one.image} ${one.message}`);
  const message = [...ofImages, ...pins.map((pin) => pin.message), ...(doubt ? [doubt] : [])].join(' ');
  return {
    kind,
    namespace,
    name,
    source,
    result: verdict === 'Unknown' ? 'Unknown' : 'Fail',
    problem: verdict,
    message,
    fix,
  };
}

function imagesToRebuild(moves: readonly WorkloadMove[]): MigrateReport['summary']['imagesToRebuild'] {
  const uses = moves.flatMap(({ images }) => [
    ...new Set(images.filter(({ verdict }) => verdict === 'NeedsRebuild').map(({ image }) => image)),
  ]);
  return [...groupBy(uses, (image) => image)]
    .map(([image, { length }]) => ({ image, workloads: length }))
    .sort((a, b) => b.workloads - a.workloads || compareText(a.image, b.image));
}
