import { setImmediate, setTimeout } from 'node:timers/promises';

/** Returns early, without an error, when the signal aborts. */
export async function sleep(ms: number, signal: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}

/** Up to a fifth less, so that a stated limit stays a limit. */
export function jitter(ms: number): number {
  return ms * (1 - Math.random() / 5);
}

/** Doubles with each failure after the first. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  return jitter(Math.min(firstMs * 2 ** (failures - 1), maxMs));
}

export class TokenBucket {
  private readonly burst: number;
  private readonly perSecond: number;
  private tokens: number;
  private filledAtMs = performance.now();

  constructor(burst: number, perSecond: number) {
    this.burst = burst;
    this.perSecond = perSecond;
    this.tokens = burst;
  }

  hasToken(): boolean {
    return this.refill() >= 1;
  }

  isFull(): boolean {
    return this.refill() === this.burst;
  }

  tryTake(): boolean {
    if (!this.hasToken()) return false;
    this.tokens -= 1;
    return true;
  }

  /** Takes a token on credit, and says how long to wait before using it. */
  reserveMs(): number {
    this.tokens = this.refill() - 1;
    return Math.max(0, (-this.tokens / this.perSecond) * 1000);
  }

  private refill(): number {
    const nowMs = performance.now();
    this.tokens = Math.min(this.burst, this.tokens + ((nowMs - this.filledAtMs) / 1000) * this.perSecond);
    this.filledAtMs = nowMs;
    return this.tokens;
  }
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { once: true });
  });
}

const SLICE_MS = 10;

/** Lets a long loop give way to timers now and then, so that it cannot delay the renewal of the lease. */
export class Pacer {
  private sliceStartMs = performance.now();

  async pause(): Promise<void> {
    if (performance.now() - this.sliceStartMs < SLICE_MS) return;
    await setImmediate();
    this.sliceStartMs = performance.now();
  }
}
