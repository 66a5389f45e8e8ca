import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { customResourceDefinitions } from '../../infra/kubernetes/crds.ts';
import { apply } from '../../lib/adapters/kubernetes/apply.ts';
import { API_VERSION } from '../../lib/model/values/names.ts';
import { ACCEPTED, REFUSED, specWith } from '../model/node-template-cases.ts';
import { type ControlPlane, lacksControlPlane, startControlPlane } from './support/control-plane.ts';

describe.skipIf(lacksControlPlane())('a NodeTemplate, on a real API server', () => {
  let plane: ControlPlane;

  // Without strict field validation, as Helm and most controllers send it.
  const create = (changes: object) =>
    plane.api.request({
      method: 'POST',
      path: `/apis/${API_VERSION}/nodetemplates`,
      query: { dryRun: 'All' },
      body: { apiVersion: API_VERSION, kind: 'NodeTemplate', metadata: { name: 'default' }, spec: specWith(changes) },
    });

  beforeAll(async () => {
    plane = await startControlPlane({ scheduler: false, controllerManager: false });
    await apply(plane.api, customResourceDefinitions());
  });

  afterAll(() => plane?.stop());

  it.each(ACCEPTED)('may have %s', async (_, changes) => {
    expect(await create(changes)).toHaveProperty('spec', specWith(changes));
  });

  it.each(REFUSED)('may not have %s', async (_, changes, complaint) => {
    await expect(create(changes)).rejects.toThrow(complaint);
  });
});
