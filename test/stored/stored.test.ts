import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { tagList } from '../../lib/adapters/aws/api/tags.ts';
import { storedSchedule } from '../../lib/controllers/disruption/schedule.ts';
import { storedBackoffs } from '../../lib/controllers/shared/breaker.ts';
import { storedCatalog } from '../../lib/controllers/shared/catalog.ts';
import { storedHeartbeat } from '../../lib/controllers/shared/heartbeat.ts';
import { storedObservations } from '../../lib/controllers/shared/observations.ts';
import { storedPriorities } from '../../lib/controllers/shared/priorities.ts';
import { storedProbes } from '../../lib/controllers/shared/probes.ts';
import { storedShortages } from '../../lib/controllers/shared/shortages.ts';
import { nodeClaimSchema } from '../../lib/model/api/node-claim.ts';
import { MINUTE } from '../../lib/model/values/duration.ts';
import { ADMIN } from '../../sandbox/aws/iam/principals.ts';
import { launchForeign } from '../support/account-events.ts';
import { type Scenario, scenario } from '../support/scenario.ts';
import { documentsIn } from '../support/yaml.ts';

/* An upgrade meets all of this in users' clusters and accounts. If a test here fails, mend the code, never the fixture. */

const frozen = (name: string) => documentsIn(readFileSync(new URL(`v1/${name}.yaml`, import.meta.url), 'utf8'))[0];
const [claims, documents, ec2] = ['claims', 'documents', 'ec2'].map(frozen);

test.each(Object.keys(claims))('the claim %s is read with nothing lost', (name) => {
  expect(nodeClaimSchema.parse(claims[name])).toEqual(claims[name]);
});

test.each(
  Object.entries({
    backoffs: storedBackoffs,
    catalog: storedCatalog,
    disruption: storedSchedule,
    heartbeat: storedHeartbeat,
    observations: storedObservations,
    priorities: storedPriorities,
    probes: storedProbes,
    shortages: storedShortages,
  }),
)('the ConfigMap %s is read with nothing lost', async (name, document) => {
  const { cluster, recording } = await scenario({ dormant: true });
  const { data, binaryData } = documents[name];
  await cluster.create('ConfigMap', { metadata: { namespace: 'dovetail-system', name }, data, binaryData });
  const json = data?.['v1.json'] ?? gunzipSync(Buffer.from(binaryData['v1.json.gz'], 'base64')).toString();
  expect(await document.read({ cluster, log: recording.logOf('test') })).toEqual(JSON.parse(json));
});

describe('a claim in flight', () => {
  const { metadata, spec, status } = claims.inFlight;
  const callEc2 = ({ act, account }: Scenario, action: string, input: Record<string, unknown>) =>
    act(account.call(ADMIN, 'ec2', action, input));

  test.each([
    ['never reached EC2', false],
    ['reached EC2, whose reply was lost', true],
  ])('whose call %s opens on one instance', async (_, hasReachedEc2) => {
    const world = await scenario({ dormant: true, conditions: { maxVisibilityDelayMs: 3 * MINUTE } });
    const { name, tags, userData } = ec2.launchTemplate;
    await callEc2(world, 'CreateLaunchTemplate', {
      LaunchTemplateName: name,
      LaunchTemplateData: { UserData: btoa(userData), IamInstanceProfile: { Name: 'demo-node' } },
      TagSpecifications: [{ ResourceType: 'launch-template', Tags: tagList(tags) }],
    });
    if (hasReachedEc2) await callEc2(world, 'CreateFleet', JSON.parse(status.launch.request));
    await world.addProvisioner({ disruption: { consolidateAfter: 'Never' } });
    await world.act(world.cluster.create('NodeClaim', { metadata, spec, status: {} }));
    await world.act(world.cluster.patchStatus('NodeClaim', metadata, { status }));

    world.runner.start();
    world.deploy('web', 1);
    await world.untilRunning('web', 1, 4 * MINUTE);
    expect(world.instances()).toMatchObject([{ tags: ec2.instanceTags }]);
    expect(world.all('NodeClaim')).toMatchObject([{ metadata: { name: metadata.name }, status: { phase: 'Open' } }]);
    expect(world.recording.complaints()).toEqual([]);
  });
});

test.each(Object.keys(ec2.marks))('an instance marked as %s is known for ours, and its mark counts', async (mark) => {
  const world = await scenario({ conditions: { maxVisibilityDelayMs: 0 } });
  launchForeign(world.account, { tags: { ...ec2.instanceTags, ...ec2.marks[mark] } });
  await world.untilNothingIsLeft(1.9 * MINUTE);
});
