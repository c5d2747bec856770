import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkPodLifecycle, nextHealthAnnotation } from '../checks/health.ts';
import { aNode, aPool, MINUTE_MS, NOW_MS } from '../test-fixtures.ts';
import { NO_EVIDENCE } from '../../windows/evidence.ts';
import { creatingPod, eventAbout, podIn, runningPod, SAYS, unstartedPod } from './fixtures.ts';
import { hasVictimsInTwoNamespaces } from './record.ts';
import { PodReports } from './reports.ts';

const { spec } = aPool({ health: {} });
const ago = (minutes) => NOW_MS - minutes * MINUTE_MS;
const OLD = { atMs: ago(100) };
const SANDBOX = 'FailedCreatePodSandBox';

/** The outcome, and the node as it is once its record has been written. Nothing else is carried over, as in a restart. */
function judge(objects, { node = aNode(), nowMs = NOW_MS } = {}) {
  const reports = new PodReports();
  for (const pod of objects.filter((one) => one.spec)) reports.addPod(pod);
  for (const event of objects.filter((one) => one.involvedObject)) reports.addEvent(event);
  const evidence = { ...NO_EVIDENCE, pods: { state: 'read', value: reports.reportOn(node.name) } };
  const subject = { node, spec, evidence, nowMs, windows: undefined, serverVersion: '' };
  const check = checkPodLifecycle.forSpec(spec);
  const outcome = check.judge(subject);
  const annotation = nextHealthAnnotation(subject);
  return {
    ...outcome,
    verdict: outcome?.result === 'Fail' ? outcome.reason : outcome?.result,
    deadlinesMs: check.deadlinesMs(subject).filter((atMs) => atMs > nowMs),
    node: { ...node, annotations: annotation ? { 'winpool.dev/health': annotation } : {} },
  };
}

function noSandbox(name, message, options = {}, [firstMs, lastMs] = [ago(55), ago(1)]) {
  const pod = creatingPod(name, { ...OLD, ...options });
  return [pod, eventAbout(pod, SANDBOX, message, firstMs, lastMs)];
}

function terminating(name, metadata = {}, options = {}) {
  return runningPod(name, { ...OLD, ...options, metadata: { deletionTimestamp: new Date(ago(90)), ...metadata } });
}

function killFailed(name, metadata = {}) {
  const pod = podIn({ terminated: { reason: 'Error', exitCode: 1 } }, name, {
    ...OLD,
    metadata: { deletionTimestamp: new Date(ago(90)), ...metadata },
  });
  return [pod, eventAbout(pod, 'FailedKillPod', SAYS.hnsDelete, ago(55))];
}

const two = (make) => ['a', 'b'].flatMap(make);
const waitingAs = (reason, message) => (name) => podIn({ waiting: { reason, message } }, name, OLD);
const withEvent = (make, reason, message) => (name) => [
  make(name),
  eventAbout(make(name), reason, message, ago(55), ago(1)),
];
const creating = (name) => creatingPod(name, OLD);

const SICK = {
  'a collected pause image': ['SandboxImageMissing', noSandbox('a', SAYS.pause)],
  'HNS, with one victim': ['HnsError', noSandbox('a', SAYS.hns)],
  "the CNI's lock": ['CniError', noSandbox('a', SAYS.cniLock)],
  'EKS with no address capacity': ['NoPodAddress', noSandbox('a', SAYS.eks)],
  'a hung containerd': ['RuntimeUnresponsive', two((name) => unstartedPod(name, SAYS.startTimeout, OLD))],
  'new words from two workloads': ['SandboxFailing', two((name) => noSandbox(name, SAYS.novel))],
  'a namespace that HNS will not delete': ['StuckTerminating', killFailed('a')],
  "the same for a Job's pod, which has a finalizer": ['StuckTerminating', killFailed('a', { finalizers: ['batch/x'] })],
  'two workloads past their grace period': ['StuckTerminating', two((name) => terminating(name))],
  'a sandbox error after a mount error that passed': [
    'HnsError',
    [...noSandbox('a', SAYS.hns), eventAbout(creating('a'), 'FailedMount', 'timed out', ago(60))],
  ],
  'failures that go on after another pod started': [
    'HnsError',
    [...noSandbox('a', SAYS.hns), runningPod('c', { atMs: ago(30) })],
  ],
  'only a HostProcess pod starts': [
    'HnsError',
    [...noSandbox('a', SAYS.hns), runningPod('c', { atMs: ago(0), spec: { hostNetwork: true } })],
  ],
};

const INNOCENT = {
  'a slow pull': two(creating),
  'a slow pull after a sandbox error that passed': two((name) => [
    ...noSandbox(name, SAYS.hns, {}, [ago(55), ago(54)]),
    eventAbout(creating(name), 'Pulling', 'Pulling image', ago(53)),
  ]),
  'pods that are deleted during a slow pull': two((name) =>
    creatingPod(name, { ...OLD, metadata: { deletionTimestamp: new Date(ago(15)) } }),
  ),
  'a missing volume, after a network error that passed': [
    creating('a'),
    eventAbout(creating('a'), 'NetworkNotReady', 'network is not ready: cni plugin not initialized', ago(55), ago(54)),
    eventAbout(creating('a'), 'FailedMount', 'secret "db" not found', ago(53), ago(1)),
  ],
  'a pull that times out': two(
    waitingAs('ErrImagePull', 'rpc error: code = DeadlineExceeded desc = context deadline exceeded'),
  ),
  'a wrong image': two(waitingAs('ErrImagePull', 'failed to pull image: no match for platform in manifest: not found')),
  'a wrong build': two((name) =>
    unstartedPod(name, 'The container operating system does not match the host operating system.', OLD),
  ),
  'a crash whose last words quote HNS': two((name) =>
    podIn({ waiting: { reason: 'CrashLoopBackOff' } }, name, {
      ...OLD,
      container: { restartCount: 9, lastState: { terminated: { reason: 'Error', exitCode: 1, message: SAYS.hns } } },
    }),
  ),
  'a missing Secret': two(waitingAs('CreateContainerConfigError', 'secret "db" not found')),
  'a missing volume': two(
    withEvent(creating, 'FailedMount', 'Unable to mount volumes: timed out waiting for the condition'),
  ),
  'an unknown runtime handler': two((name) => noSandbox(name, 'no runtime for "hyperv" is configured')),
  'an EKS pod that does not select Windows': two((name) => noSandbox(name, SAYS.eks, { spec: { nodeSelector: {} } })),
  'a long grace period': two((name) => terminating(name, { deletionTimestamp: new Date(ago(-600)) })),
  'a finalizer': two((name) => terminating(name, { finalizers: ['example.com/keep'] })),
  'a finalizer, after an error that passed': two((name) =>
    killFailed(name, { finalizers: ['x/y'], deletionGracePeriodSeconds: 0 }),
  ),
  'a deletion, long after a kill error that passed': killFailed('a', {
    deletionTimestamp: new Date(NOW_MS),
    deletionGracePeriodSeconds: 0,
  }),
  'an Event about a pod that runs': two(withEvent((name) => runningPod(name, OLD), SANDBOX, SAYS.hns)),
  'an Event about a pod that is pulling': two(
    withEvent(waitingAs('ImagePullBackOff', 'Back-off pulling image'), SANDBOX, SAYS.hns),
  ),
  'an Event about a pod that has its sandbox': noSandbox('a', SAYS.hns, {
    status: { conditions: [{ type: 'PodReadyToStartContainers', status: 'True' }] },
  }),
  'an Event about an earlier pod of that name': [
    creatingPod('a', { ...OLD, metadata: { uid: 'new' } }),
    noSandbox('a', SAYS.hns)[1],
  ],
  'an Event about no pod': [noSandbox('a', SAYS.hns)[1]],
  'a kill error about a pod that is not being deleted': two(
    withEvent((name) => runningPod(name, OLD), 'FailedKillPod', SAYS.hnsDelete),
  ),
};

const NOT_YET = {
  'a RuntimeClass that the pause image does not fit': noSandbox('a', 'sandbox image: no match for platform', {
    spec: { runtimeClassName: 'hyperv-2019' },
  }),
  'a pod whose own name speaks of HNS': noSandbox(
    'hns-exporter-abc',
    'plugin type="vpc-bridge" failed (add): failed to get pod IP address hns-exporter-abc: context deadline exceeded',
  ),
  'two revisions of one Deployment': two((name) =>
    noSandbox(name, SAYS.novel, { owner: `ReplicaSet/web-5d9c${name}` }),
  ),
  'two runs of one CronJob': [1, 2].flatMap((run) =>
    noSandbox(`a${run}`, SAYS.novel, { owner: `Job/report-2900${run}` }),
  ),
  'one workload that hangs the runtime': two((name) =>
    unstartedPod(name, SAYS.startTimeout, { ...OLD, owner: 'StatefulSet/db' }),
  ),
  'two workloads at different steps': [...noSandbox('a', SAYS.novel), terminating('b')],
  'an old pod with a new symptom': noSandbox('a', SAYS.hns, {}, [ago(9), ago(1)]),
  'a second workload that has only begun to fail': [
    ...noSandbox('a', SAYS.novel),
    ...noSandbox('b', SAYS.novel, {}, [ago(2), ago(1)]),
  ],
  'a pod that has started since': [
    ...noSandbox('a', SAYS.hns, {}, [ago(55), ago(40)]),
    runningPod('c', { atMs: ago(30) }),
  ],
};

describe('PodLifecycle', () => {
  for (const [title, [reason, objects]] of Object.entries(SICK)) {
    it(`fails for ${title}`, () => {
      const { verdict, message, observed } = judge(objects);
      assert.equal(verdict, reason);
      assert.match(message, /shop\/a/);
      assert.doesNotMatch(observed, /<id>|rpc error/);
    });
  }
  for (const [title, objects] of Object.entries({ ...INNOCENT, ...NOT_YET })) {
    it(`passes for ${title}`, () => assert.equal(judge(objects).verdict, 'Pass'));
  }

  it('wakes when a symptom will have lasted long enough', () => {
    assert.deepEqual(judge(NOT_YET['an old pod with a new symptom']).deadlinesMs, [ago(-1)]);
  });

  it("tells EKS's causes apart by the node's capacity", () => {
    const node = aNode({ podAddresses: 14 });
    assert.match(judge(noSandbox('a', SAYS.eks)).message, /no vpc\S+ capacity. Check enable-windows-ipam/);
    assert.equal(judge(noSandbox('a', SAYS.eks), { node }).verdict, 'Pass');
    assert.match(
      judge(
        two((name) => noSandbox(name, SAYS.eks)),
        { node },
      ).message,
      /Check the subnet/,
    );
  });

  it('blames an EKS node with no addresses for a pod that cannot be scheduled', () => {
    const message = '0/6 nodes are available: 6 Insufficient vpc.amazonaws.com/PrivateIPv4Address.';
    const conditions = [{ type: 'PodScheduled', status: 'False', message, lastTransitionTime: new Date(ago(20)) }];
    const pod = creatingPod('a', { ...OLD, spec: { nodeName: undefined }, status: { conditions } });
    const verdicts = [0, 14, undefined].map((podAddresses) => judge([pod], { node: aNode({ podAddresses }) }).verdict);
    assert.deepEqual(verdicts, ['NoPodAddress', 'Pass', 'Pass']);

    const empty = aNode({ podAddresses: 0 });
    assert.equal(judge([pod, runningPod('c', { atMs: ago(15) })], { node: empty }).verdict, 'NoPodAddress');
    const rebooted = judge([pod], { node: { ...judge([pod], { node: empty }).node, bootId: '2' } });
    const stillEmpty = judge([pod], { node: rebooted.node, nowMs: ago(-10) });
    assert.deepEqual([rebooted.verdict, stillEmpty.verdict], ['Pass', 'NoPodAddress']);
  });

  it('records whether its victims are in two namespaces', () => {
    assert.ok(!hasVictimsInTwoNamespaces(judge(two((name) => noSandbox(name, SAYS.hns))).node));
    const { node } = judge(two((name) => noSandbox(name, SAYS.hns, { namespace: name })));
    assert.ok(hasVictimsInTwoNamespaces(judge([], { node }).node));
  });

  it('counts a second namespace only once its pod has been stuck for long enough', () => {
    const pods = [
      ...killFailed('a'),
      terminating('b', { deletionTimestamp: new Date(ago(1)) }, { namespace: 'other' }),
    ];
    const { node, deadlinesMs } = judge(pods);
    assert.deepEqual([hasVictimsInTwoNamespaces(node), deadlinesMs], [false, [ago(-9)]]);
    assert.ok(hasVictimsInTwoNamespaces(judge(pods, { node, nowMs: ago(-9) }).node));
  });

  describe('recovery', () => {
    const victims = noSandbox('a', SAYS.hns);
    const sick = judge(victims).node;
    const later = (minutes, objects, node) => judge(objects, { node, nowMs: ago(-minutes) });

    it('takes recoverAfter once the victims are gone, and twice that after each relapse, up to a day', () => {
      let [node, minute] = [sick, 0];
      for (const wait of [30, 60, 120, 240, 480, 960, 1440, 1440]) {
        node = later(minute, [], node).node;
        assert.equal(later(minute + wait - 1, [], node).verdict, 'HnsError');
        const recovered = later(minute + wait, [], node);
        assert.equal(recovered.verdict, 'Pass');
        minute += wait + 20;
        node = later(minute, noSandbox('b', SAYS.hns, {}, [ago(15 - minute), ago(-minute)]), recovered.node).node;
      }
    });

    it('forgets a relapse after a day, and leaves nothing on the node', () => {
      const { node } = later(30, [], later(0, [], sick).node);
      assert.deepEqual(later(30 + 24 * 60, [], node).node.annotations, {});
    });

    it('comes with a new pod, and outlasts that pod', () => {
      const { verdict, node } = later(2, [...victims, runningPod('c', { atMs: ago(-1) })], sick);
      assert.equal(verdict, 'Pass');
      assert.equal(later(60, victims, node).verdict, 'Pass');
    });

    it('does not come with an old pod, a restart, or a start in an old sandbox', () => {
      const conditions = [{ type: 'PodReadyToStartContainers', status: 'True', lastTransitionTime: new Date(ago(70)) }];
      const pods = [
        runningPod('c', OLD),
        runningPod('d', { atMs: ago(-1), container: { restartCount: 1 } }),
        runningPod('e', { atMs: ago(-1), status: { conditions } }),
      ];
      assert.equal(later(2, pods, sick).verdict, 'HnsError');
    });

    it('comes with a reboot, after which symptoms start afresh', () => {
      const { verdict, node } = later(5, victims, { ...sick, bootId: '2' });
      assert.equal(verdict, 'Pass');
      const again = noSandbox('a', SAYS.hns, {}, [ago(55), ago(-6)]);
      assert.deepEqual([later(14, again, node).verdict, later(15, again, node).verdict], ['Pass', 'HnsError']);
    });

    it('ends StuckTerminating when the last of its pods goes', () => {
      const { node } = judge(two((name) => terminating(name)));
      assert.equal(later(1, [terminating('b')], node).verdict, 'StuckTerminating');
      assert.deepEqual(later(1, [], node).node.annotations, {});
    });

    it('neither begins nor ends a failure while the node is down, and gives it time when it is back', () => {
      assert.equal(later(600, [], { ...sick, ready: false }).verdict, 'HnsError');
      const piledUp = two((name) => terminating(name));
      const down = judge(piledUp, { node: aNode({ ready: false }) });
      assert.equal(down.verdict, undefined);
      const back = later(1, piledUp, { ...down.node, ready: true });
      assert.deepEqual([back.verdict, later(11, piledUp, back.node).verdict], ['Pass', 'StuckTerminating']);
    });

    /** The first minute at which a node fails that is Ready for six minutes in nine, and never starts its pods. */
    function failsWhileFlapping(bootIdAt) {
      let node = aNode();
      for (let minute = 0; minute < 60; minute++) {
        const ready = minute % 9 < 6;
        const notReadySinceMs = ready ? undefined : ago((minute % 9) - 6 - minute);
        const pods = two((name) => noSandbox(name, 'context deadline exceeded', {}, [ago(0), ago(-minute)]));
        const result = later(minute, pods, { ...node, ready, notReadySinceMs, bootId: bootIdAt(minute) });
        if (result.result === 'Fail') return [minute, result.reason];
        node = result.node;
      }
      return undefined;
    }

    it('adds up the Ready minutes of a node whose hung runtime takes it in and out of Ready', () => {
      assert.deepEqual(
        failsWhileFlapping(() => '1'),
        [13, 'RuntimeUnresponsive'],
      );
      assert.equal(
        failsWhileFlapping((minute) => `boot ${Math.floor(minute / 9)}`),
        undefined,
      );
    });

    it('gives a node that comes back two minutes, however long its pods had been stuck', () => {
      const pods = noSandbox('a', SAYS.hns, {}, [ago(9.9), ago(-60)]);
      const down = judge(pods, { node: aNode({ ready: false, notReadySinceMs: NOW_MS }) });
      const { node } = later(30, pods, { ...down.node, ready: true });
      assert.deepEqual([later(31.9, pods, node).verdict, later(32, pods, node).verdict], ['Pass', 'HnsError']);
    });

    it('takes a damaged record for none', () => {
      for (const text of ['{', '[]', '{"failure":{"step":"start"}}']) {
        assert.equal(judge([], { node: aNode({ annotations: { 'winpool.dev/health': text } }) }).verdict, 'Pass');
      }
    });
  });

  describe('properties', () => {
    const SEEDED = { seed: 13, numRuns: 300 };
    /** The same objects for pods of other names, so that cases can be mixed. */
    const renamed = (objects, prefix) =>
      JSON.parse(JSON.stringify(objects).replace(/"(name|uid)":"(uid-)?([abc])"/g, `"$1":"$2${prefix}$3"`));
    const mixOf = (cases) =>
      fc
        .array(fc.constantFrom(...cases), { maxLength: 6 })
        .map((all) => all.flatMap((one, index) => renamed(one, `p${index}`)));
    const innocents = mixOf(Object.values(INNOCENT));
    const anything = mixOf([
      ...Object.values({ ...INNOCENT, ...NOT_YET }),
      ...Object.values(SICK).map(([, one]) => one),
    ]);

    it('never fails for any mix of innocent pods, however long they last', () => {
      const passes = (objects, minutes) => judge(objects, { nowMs: ago(-minutes) }).verdict === 'Pass';
      fc.assert(fc.property(innocents, fc.nat(500), passes), SEEDED);
    });

    it('never blames a node for one workload and a message that it could cause', () => {
      const messages = fc.array(
        fc.constantFrom(SAYS.novel, 'context deadline exceeded', 'failed to setup network: no'),
      );
      const owner = (index) => `ReplicaSet/web-${index % 3}abcd`;
      const passes = (all) =>
        judge(all.flatMap((says, index) => noSandbox(`p${index}`, says, { owner: owner(index) }))).verdict === 'Pass';
      fc.assert(fc.property(messages, passes), SEEDED);
    });

    it('is at rest after one write, and does not depend on the order of what it reads', () => {
      const step = fc.record({
        objects: anything,
        minutes: fc.nat(90),
        ready: fc.boolean(),
        bootId: fc.constantFrom('1', '2'),
      });
      const settles = (steps) => {
        let [node, nowMs] = [aNode(), NOW_MS];
        for (const { objects, minutes, ready, bootId } of steps) {
          nowMs += minutes * MINUTE_MS;
          const first = judge(objects, { node: { ...node, ready, bootId }, nowMs });
          const second = judge(objects.toReversed(), { node: first.node, nowMs });
          assert.deepEqual([second.verdict, second.node], [first.verdict, first.node]);
          node = first.node;
        }
      };
      fc.assert(fc.property(fc.array(step, { maxLength: 5 }), settles), SEEDED);
    });

    it('does not flap: with no start and no reboot, a failure outlasts its last symptom by recoverAfter', () => {
      const holds = (steps) => {
        let [node, minute, lastSymptom] = [judge(noSandbox('a', SAYS.hns)).node, 0, 0];
        for (const [minutes, present] of steps) {
          minute += minutes;
          const objects = present ? noSandbox('b', SAYS.hns, {}, [ago(-minute), ago(-minute)]) : [];
          const result = judge(objects, { node, nowMs: ago(-minute) });
          if (result.verdict === 'Pass') return minute - lastSymptom >= 30;
          if (present) lastSymptom = minute;
          node = result.node;
        }
        return true;
      };
      fc.assert(fc.property(fc.array(fc.tuple(fc.nat(20), fc.boolean()), { maxLength: 30 }), holds), SEEDED);
    });
  });
});
