import type { KubeClient } from './client.ts';
import { TokenBucket } from './timing.ts';

export interface EventSubject {
  apiVersion: string;
  kind: string;
  /** Omitted for a cluster-scoped object, whose Events go to `default`. */
  namespace?: string;
  name: string;
  uid: string;
}

export interface Note {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

export interface RecorderOptions {
  component: string;
  signal: AbortSignal;
  onError: (error: unknown) => void;
}

/** Best effort: an Event over a limit is dropped, and one that fails fails nothing else. */
export class EventRecorder {
  private readonly client: KubeClient;
  private readonly options: RecorderOptions;
  private readonly overall = new TokenBucket(100, 2);
  /** So that a bulk change of one kind neither writes an Event for each node nor crowds out the other kinds. */
  private readonly byReason = new Map<string, TokenBucket>();
  /** A full bucket is as good as none and is dropped, so `overall` keeps these to a few hundred. */
  private readonly byObject = new Map<string, TokenBucket>();

  constructor(client: KubeClient, options: RecorderOptions) {
    this.client = client;
    this.options = options;
  }

  /** False if a limit drops it. */
  record(subject: EventSubject, note: Note): boolean {
    const buckets = [
      this.byObject.get(subject.uid) ?? new TokenBucket(25, 1 / 60),
      this.byReason.get(note.reason) ?? new TokenBucket(25, 1 / 5),
    ] as const;
    if (![...buckets, this.overall].every((bucket) => bucket.hasToken())) return false;
    for (const bucket of [...buckets, this.overall]) bucket.tryTake();
    for (const [uid, bucket] of this.byObject) if (bucket.isFull()) this.byObject.delete(uid);
    this.byObject.set(subject.uid, buckets[0]);
    this.byReason.set(note.reason, buckets[1]);

    const { component, signal, onError } = this.options;
    const now = new Date().toISOString();
    const body = {
      metadata: { generateName: `${subject.name.slice(0, 50).replace(/[.-]+$/, '')}-` },
      involvedObject: subject,
      ...note,
      source: { component },
      reportingComponent: component,
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    this.client
      .json({ method: 'POST', path: `/api/v1/namespaces/${subject.namespace ?? 'default'}/events`, body, signal })
      .catch((error: unknown) => {
        if (!signal.aborted) onError(error);
      });
    return true;
  }
}
