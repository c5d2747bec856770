// The annotation winpool.dev/health: what PodLifecycle must remember when the victims are gone and the operator has
// restarted. This is a stored format. Releases without PodLifecycle never look at it.
import * as z from 'zod';
import { HEALTH_ANNOTATION } from '../../api/names.ts';
import { parseJson } from '../../model/json.ts';
import type { NodeMarks } from '../../model/node.ts';

const text = z.string().max(256);
const time = z.codec(z.iso.datetime(), z.number(), {
  decode: (iso) => Date.parse(iso),
  encode: (timeMs) => new Date(timeMs).toISOString(),
});

const stored = z.object({
  failure: z
    .object({
      step: z.enum(['start', 'stop']),
      /** A key of FAULTS. */
      fault: text,
      observed: text,
      bootId: text,
      /** Only a pod that starts at this time or later shows that the node has recovered. */
      seen: time,
      /** Since when there has been no symptom. */
      quiet: time.optional(),
      /** Of its victims. Two are all that remediation asks for. */
      namespaces: z.array(text).max(2),
    })
    .optional(),
  /** When a failure to start pods last ended, and how many in a row began within a day of the one before. */
  recovered: time.optional(),
  relapses: z.int().min(1).max(64).optional(),
  /** The node is not Ready, and pods are piling up on it. */
  down: z.literal(true).optional(),
  /** For how long pods had failed to start when it went down, and in which boot. */
  interrupted: z.object({ bootId: text, lastedMs: z.int().min(1) }).optional(),
  /** Symptoms from before this time belong to an earlier boot, an outage, or a failure that has ended. */
  countFrom: time.optional(),
});

/** Times are in milliseconds. */
export type HealthRecord = z.output<typeof stored>;
export type RecordedFailure = NonNullable<HealthRecord['failure']>;

/** Nothing is undone from this annotation, so a damaged one just counts as empty. */
export function readHealthRecord({ annotations }: Pick<NodeMarks, 'annotations'>): HealthRecord {
  const annotation = annotations[HEALTH_ANNOTATION];
  return annotation === undefined ? {} : (stored.safeParse(parseJson(annotation)).data ?? {});
}

/** Undefined if there is nothing to remember. Equal records give equal text. */
export function writeHealthRecord(record: HealthRecord): string | undefined {
  return Object.values(record).some((value) => value !== undefined) ? JSON.stringify(stored.encode(record)) : undefined;
}

/** Whoever can write pods and Events in one namespace can forge a failure, but should not get a node replaced. */
export function hasVictimsInTwoNamespaces(node: Pick<NodeMarks, 'annotations'>): boolean {
  return readHealthRecord(node).failure?.namespaces.length === 2;
}
