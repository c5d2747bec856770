// The pools in the user's files, held to what the API server would hold them to.
import * as z from 'zod';
import { fieldPath, isRecord, valueAt } from '../../model/json.ts';
import { API_VERSION, GROUP, KIND } from '../../api/names.ts';
import { readPool, specRefusals, type Pool } from '../../api/pool.ts';
import { DNS_SUBDOMAIN, key, labelValue } from '../../api/schema/values.ts';
import { formatSource, type Source } from '../../files/source.ts';
import { oneLine } from '../../model/text.ts';
import { nameOf, type Manifest } from '../input/parse.ts';
import { sourceOfProblem } from '../input/problem-source.ts';

export interface Proposal {
  source: Source;
  lineOf: Manifest['lineOf'];
  name: string;
  labels: Record<string, unknown> | undefined;
  annotations: Record<string, unknown> | undefined;
  spec: unknown;
}

export interface ProposalProblem {
  pool: string;
  source: Source;
  message: string;
}

const MAX_PROBLEMS_SHOWN = 20;
/** Fields that an export from a cluster has, and that have no bearing on a plan. */
const OTHER_METADATA =
  `creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers generateName generation
  managedFields namespace ownerReferences resourceVersion selfLink uid`.split(/\s+/);

const envelope = z.strictObject({
  apiVersion: z.literal(API_VERSION, `must be ${API_VERSION}`),
  kind: z.literal(KIND, `must be ${KIND}`),
  metadata: z.strictObject(
    {
      ...Object.fromEntries(OTHER_METADATA.map((field) => [field, z.unknown().optional()])),
      name: z
        .string('a pool needs a name, as text')
        .max(63, 'becomes the value of a node label; shorten it to 63 characters')
        .regex(new RegExp(`^${DNS_SUBDOMAIN}$`), 'must be a lower-case DNS name, like windows-2022'),
      labels: z.record(key(), labelValue.nullable()).nullish(),
      annotations: z.record(z.string(), z.string().nullable()).nullish(),
    },
    { error: ({ code }) => (code === 'invalid_type' ? 'must be a map with a name' : undefined) },
  ),
  spec: z.unknown().optional(),
  status: z.unknown().optional(),
});

/** A slip in the kind or in the group is a broken pool, not another object. */
export function isMeantAsPool({ apiVersion, kind }: Manifest): boolean {
  return apiVersion.startsWith(GROUP) || kind.toLowerCase() === KIND.toLowerCase();
}

/** Throws one error that names every problem that would make `kubectl apply` fail. */
export function readProposals(manifests: readonly Manifest[]): Proposal[] {
  const { proposals, problems } = validateProposals(manifests);
  if (problems.length === 0) return proposals;
  const lines = problems
    .slice(0, MAX_PROBLEMS_SHOWN)
    .map(({ source, message }) => `${formatSource(source)}: ${message}`);
  const more = problems.length > MAX_PROBLEMS_SHOWN ? [`and ${problems.length - MAX_PROBLEMS_SHOWN} more`] : [];
  throw new Error([...lines, ...more].join('\n'));
}

/** The pools that `kubectl apply` would take, and what is wrong with the others. */
export function validateProposals(manifests: readonly Manifest[]): {
  proposals: Proposal[];
  problems: ProposalProblem[];
} {
  const proposals: Proposal[] = [];
  const seen = new Map<string, Source>();
  const problems = manifests.flatMap((manifest) => {
    const { file, line, lineOf, object } = manifest;
    const { spec } = object;
    const parsed = envelope.safeParse(object);
    const found = [...(parsed.error?.issues.map(describeIssue) ?? []), ...specRefusals(spec)];
    if (parsed.success) {
      const { name, labels, annotations } = parsed.data.metadata;
      const earlier = seen.get(name);
      if (earlier) found.push(`pool ${name} is also at ${formatSource(earlier)}; keep one`);
      const source = { file, line };
      seen.set(name, source);
      if (found.length === 0)
        proposals.push({
          source,
          lineOf,
          name,
          labels: labels ?? undefined,
          annotations: annotations ?? undefined,
          spec,
        });
    }
    return found.map((message) => ({ pool: nameOf(manifest), source: sourceOfProblem(manifest, message), message }));
  });
  return { proposals, problems };
}

/** kubectl and the API server drop a label that has no value. Without it, a selector takes more nodes than was meant. */
export function droppedLabels({ source, lineOf, spec }: Proposal): string[] {
  return [['nodeSelector', 'matchLabels'], ['labels']].flatMap((path) => {
    const map = valueAt(spec, path);
    const bare = Object.entries(isRecord(map) ? map : {}).filter(([, value]) => value === null);
    return bare.map(
      ([label]) =>
        `${formatSource({ ...source, line: lineOf(['spec', ...path, label]) })}: spec.${path.join('.')} drops ${label}, which has no value; for an empty one, write ""`,
    );
  });
}

/** A pool that exists keeps its identity and its age, which settles ties. */
export function proposedPool({ name, spec }: Proposal, live: Pool | undefined): Pool {
  const pool = readPool({ metadata: { name }, spec });
  return live
    ? { ...pool, uid: live.uid, createdMs: live.createdMs, status: { remediation: live.status.remediation } }
    : pool;
}

function describeIssue({ path, message }: z.core.$ZodIssue): string {
  return oneLine(path.length > 0 ? `${fieldPath(path)}: ${message}` : message, 400);
}
