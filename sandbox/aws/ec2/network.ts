import type { Subnet as SubnetDescription } from '@aws-sdk/client-ec2';
import { z } from 'zod';
import type { Catalog } from '../../../lib/model/catalog/catalog.ts';
import type { Labels } from '../../../lib/model/objects/meta.ts';
import { type Actions, action } from '../core/action.ts';
import { ACCOUNT_ID, type AccountContext, CLUSTER_NAME, stableId } from '../core/context.ts';
import { pageFields, paginate } from '../core/paging.ts';
import { applyFilters, filtersSchema, refusePagedIds, selectByKey } from './filters.ts';
import { describeTags } from './tags.ts';

export const VPC_ID = stableId('vpc', CLUSTER_NAME);

const DISCOVERY_TAGS = { 'karpenter.sh/discovery': CLUSTER_NAME };
/** Every subnet is a /16, less the five addresses that AWS keeps. */
const SUBNET_ADDRESSES = 2 ** 16 - 5;

export interface Subnet {
  readonly id: string;
  readonly zone: string;
  readonly zoneId: string;
  /** The first two octets of its addresses. */
  readonly prefix: string;
  tags: Labels;
  freeAddresses: number;
}

export interface SecurityGroup {
  readonly id: string;
  readonly name: string;
  tags: Labels;
}

const ids = z.array(z.string()).optional();
const listing = { Filters: filtersSchema, ...pageFields(5, 1000) };

/** One VPC. It starts with a subnet in each zone and one security group, all tagged for discovery. */
export class Network {
  readonly subnets: Subnet[] = [];
  readonly securityGroups: SecurityGroup[] = [];
  readonly zoneIds: ReadonlyMap<string, string>;
  readonly #context: AccountContext;
  #addressCount = 0;

  constructor(context: AccountContext, { region, zones, zoneIds }: Catalog) {
    this.#context = context;
    const regionCode = region.replace(/-(\w)[a-z]*-/, '$1');
    this.zoneIds = new Map(zones.map((zone, index) => [zone, zoneIds?.[zone] ?? `${regionCode}-az${index + 1}`]));
    for (const zone of zones) this.addSubnet({ zone });
    this.addSecurityGroup({ name: `${CLUSTER_NAME}-nodes` });
  }

  addSubnet(options: Pick<Subnet, 'zone'> & Partial<Pick<Subnet, 'tags' | 'freeAddresses'>>): Subnet {
    const { zone, tags = DISCOVERY_TAGS, freeAddresses = SUBNET_ADDRESSES } = options;
    const zoneId = this.zoneIds.get(zone);
    if (!zoneId) throw new Error(`The catalog has no zone ${zone}`);
    const prefix = `10.${this.subnets.length}`;
    const subnet = { id: stableId('subnet', prefix), zone, zoneId, prefix, tags, freeAddresses };
    this.subnets.push(subnet);
    return subnet;
  }

  addSecurityGroup({ name, tags = DISCOVERY_TAGS }: { name: string; tags?: Labels }): SecurityGroup {
    const group = { id: stableId('sg', name), name, tags };
    this.securityGroups.push(group);
    return group;
  }

  /** Addresses count up across all subnets, so that node names are unique and show the order of launch. */
  takeAddress(subnet: Subnet): string {
    subnet.freeAddresses--;
    const host = 10 + this.#addressCount++;
    return `${subnet.prefix}.${host >> 8}.${host & 255}`;
  }

  actions(): Actions {
    return {
      DescribeAvailabilityZones: action(z.strictObject({}), (_input, caller) => {
        caller.authorize();
        const RegionName = this.#context.region;
        const zones = [...this.zoneIds].map(([ZoneName, ZoneId]) => ({
          ZoneName,
          ZoneId,
          RegionName,
          ...ORDINARY_ZONE,
        }));
        return { AvailabilityZones: zones };
      }),

      DescribeSubnets: action(z.strictObject({ SubnetIds: ids, ...listing }), (input, caller) => {
        caller.authorize();
        refusePagedIds(input.SubnetIds, input.MaxResults);
        const named = selectByKey(this.subnets, input.SubnetIds, ({ id }) => id, 'InvalidSubnetID.NotFound');
        const matching = applyFilters(named, input.Filters, SUBNET_FILTERS, ({ tags }) => tags);
        const { page, NextToken } = paginate(this.#context, matching, input);
        return { Subnets: page.map(describeSubnet), NextToken };
      }),

      DescribeSecurityGroups: action(z.strictObject(listing), (input, caller) => {
        caller.authorize();
        const matching = applyFilters(this.securityGroups, input.Filters, GROUP_FILTERS, ({ tags }) => tags);
        const { page, NextToken } = paginate(this.#context, matching, input);
        const SecurityGroups = page.map(({ id, name, tags }) => ({
          GroupId: id,
          GroupName: name,
          VpcId: VPC_ID,
          OwnerId: ACCOUNT_ID,
          Tags: describeTags(tags),
        }));
        return { SecurityGroups, NextToken };
      }),
    };
  }
}

const ORDINARY_ZONE = { State: 'available', ZoneType: 'availability-zone', OptInStatus: 'opt-in-not-required' };

const SUBNET_FILTERS = { 'subnet-id': ({ id }: Subnet): string => id };

const GROUP_FILTERS: Record<string, (group: SecurityGroup) => string> = {
  'group-id': ({ id }) => id,
  'group-name': ({ name }) => name,
  'vpc-id': () => VPC_ID,
};

function describeSubnet(subnet: Subnet): SubnetDescription {
  return {
    SubnetId: subnet.id,
    VpcId: VPC_ID,
    OwnerId: ACCOUNT_ID,
    State: 'available',
    AvailabilityZone: subnet.zone,
    AvailabilityZoneId: subnet.zoneId,
    CidrBlock: `${subnet.prefix}.0.0/16`,
    AvailableIpAddressCount: subnet.freeAddresses,
    MapPublicIpOnLaunch: false,
    Tags: describeTags(subnet.tags),
  };
}
