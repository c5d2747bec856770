import assert from 'node:assert/strict';
import { creatingPod, eventAbout, SAYS } from '../../policy/health/fixtures.ts';
import { PodCache } from './pod-cache.ts';

describe("what is kept of a pod's Events", () => {
  const KEY = 'shop/db-0';
  const ignore = () => undefined;
  const pod = (uid) => {
    const built = creatingPod('db-0', { node: 'win', namespace: 'shop', atMs: 0 });
    return { ...built, metadata: { ...built.metadata, uid } };
  };

  function start() {
    const cache = new PodCache({ isOtherNode: () => false, onNode: ignore, onWorkloads: ignore, log: console });
    const warn = (uid) => {
      const object = eventAbout(pod(uid), 'FailedCreatePodSandBox', SAYS.hns, 0);
      cache.events.cache.handle({ type: 'ADDED', object });
    };
    return { cache, warn, deliver: (type, uid) => cache.pods.cache.handle({ type, object: pod(uid) }) };
  }

  it('goes with the pod', () => {
    const { cache, warn, deliver } = start();
    deliver('ADDED', 'old');
    warn('old');
    assert.equal(cache.toldOf(KEY, 'old').ofNode.length, 1);
    deliver('DELETED', 'old');
    assert.deepEqual([cache.told.size, cache.early.size], [0, 0]);
  });

  it('outlasts the pod before it of that name, whose deletion came late', () => {
    const { cache, warn, deliver } = start();
    deliver('ADDED', 'old');
    warn('old');
    warn('new');
    deliver('DELETED', 'old');
    deliver('ADDED', 'new');
    assert.equal(cache.toldOf(KEY, 'new')?.ofNode.length, 1);
  });

  it('is not replaced by a late Event about the pod before it', () => {
    const { cache, warn, deliver } = start();
    deliver('ADDED', 'new');
    warn('new');
    warn('old');
    deliver('MODIFIED', 'new');
    assert.equal(cache.toldOf(KEY, 'new')?.ofNode.length, 1);
  });
});
