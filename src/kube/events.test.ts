import assert from 'node:assert/strict';
import { EventRecorder } from './events.ts';

describe('EventRecorder', () => {
  afterEach(() => delete performance.now);

  function start() {
    const time = { nowMs: 0 };
    performance.now = () => time.nowMs;
    const recorder = new EventRecorder({ json: async () => ({}) }, {});
    const record = (uid, reason = uid) => recorder.record({ name: uid, uid }, { reason });
    return { time, recorder, record };
  }

  it('keeps nothing of an object whose limit has recovered', () => {
    const { time, recorder, record } = start();
    for (const uid of ['once', 'twice', 'twice']) record(uid);
    time.nowMs = 61_000;
    record('new');
    assert.deepEqual([...recorder.byObject.keys()], ['twice', 'new']);
  });

  it("keeps an object's limit while the Events of others come and go", () => {
    const { time, record } = start();
    const burst = () => Array.from({ length: 30 }, (_, index) => record('noisy', `R${index}`)).filter(Boolean).length;
    assert.equal(burst(), 25);
    for (; time.nowMs < 630_000; time.nowMs += 600) assert.ok(record(`other-${time.nowMs}`));
    assert.equal(burst(), 10);
  });
});
