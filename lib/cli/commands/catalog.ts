import { Command } from 'commander';
import { printable } from '../../model/values/text.ts';

const EXAMPLES = `
It needs ec2:DescribeAvailabilityZones, DescribeInstanceTypes, DescribeInstanceTypeOfferings
and DescribeSpotPriceHistory, and pricing:GetProducts.

Example:
  dovetail catalog --region eu-west-1 > eu-west-1.json
  dovetail plan -f manifests/ --catalog eu-west-1.json`;

export function catalogCommand(): Command {
  return new Command('catalog')
    .description("Print a region's instance types, zones and current prices as JSON, from the AWS APIs.")
    .option('--region <region>', "the region; by default AWS_REGION, or the profile's")
    .option('--profile <profile>', 'the AWS profile; by default AWS_PROFILE')
    .addHelpText('after', EXAMPLES)
    .action(async (config: { region?: string; profile?: string }) => {
      const { regionCatalog } = await import('../../adapters/aws/catalog/region-catalog.ts');
      const catalog = await regionCatalog({ config });
      if (catalog.notice) process.stderr.write(`warning: ${printable(catalog.notice)}\n`);
      process.stdout.write(`${JSON.stringify(catalog)}\n`);
    });
}
