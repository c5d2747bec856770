import assert from 'node:assert/strict';
import { readPool } from '../api/pool.ts';
import { ManualClock } from '../kube/test-fixtures.ts';
import { KnownPools } from './known-pools.ts';

describe('KnownPools', () => {
  const LATER_MS = Number.MAX_SAFE_INTEGER;

  function start() {
    const cache = { items: new Map(), isBehind: false, subscribe: (subscriber) => (cache.deliver = subscriber) };
    const [nodes, clock] = [new Map(), new ManualClock()];
    const pools = new KnownPools({ pools: cache, nodes: { items: nodes } }, undefined, undefined, clock);
    return { cache, nodes, clock, pools };
  }

  it('dates a new spec, and not a new status', () => {
    const { cache, pools } = start();
    const pool = readPool({ metadata: { name: 'a' } });
    cache.deliver({ key: 'a', before: pool, after: { ...pool, status: { observedGeneration: 1 } } });
    assert.equal(pools.specChangedAtMs(LATER_MS), 0);
    cache.deliver({ key: 'a', before: pool, after: { ...pool, generation: 2 } });
    assert.ok(pools.specChangedAtMs(LATER_MS) > 0 && pools.specChangedAtMs(LATER_MS) < LATER_MS);
  });

  it('remembers a deleted pool for a minute, and for as long as a node has its marks', async () => {
    const { cache, nodes, clock, pools } = start();
    const remove = (name) => {
      cache.deliver({ key: name, before: readPool({ metadata: { name } }) });
      return [...pools.current.deleted.keys()];
    };
    const record = JSON.stringify({ version: 1, pool: 'marked', release: 'Remove' });
    nodes.set('win', { annotations: { 'winpool.dev/owned': record } });
    remove('marked');
    remove('empty');
    await clock.advance(60_000);
    assert.deepEqual(remove('a'), ['marked', 'empty', 'a']);
    await clock.advance(1);
    assert.deepEqual(remove('b'), ['marked', 'a', 'b']);
    nodes.clear();
    assert.deepEqual(remove('c'), ['a', 'b', 'c']);
  });

  it('takes specs to be changing for as long as it cannot see them, so that no node is released by an old one', () => {
    const { cache, pools } = start();
    cache.isBehind = true;
    assert.equal(pools.specChangedAtMs(LATER_MS), LATER_MS);
    cache.isBehind = false;
    assert.equal(pools.specChangedAtMs(LATER_MS), 0);
  });
});
