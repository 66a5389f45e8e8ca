import { describe } from 'vitest';
import { launchForeign } from '../../support/account-events.ts';
import { cloudContract } from './cloud-contract.ts';
import { setUpCloud } from './setup.ts';

describe('the Cloud contract, on the stand-in over HTTP', () => {
  cloudContract(async () => {
    const { cloud, clients, account } = await setUpCloud({ overHttp: true });
    const imageID = account.images.add({ name: 'golden', architecture: 'x86_64' }).id;
    return { cloud, clients, imageID, launchForeign: async () => launchForeign(account).id };
  });
});
