import type { NormalizedSchema } from '@smithy/core/schema';

export function element(name: string, content: string): string {
  return `<${name}>${content}</${name}>`;
}

export function escapeXml(text: string): string {
  return text.replace(/[&<>\r\n]/g, (character) => `&#x${character.charCodeAt(0).toString(16).toUpperCase()};`);
}

/** An output in the SDK's shape as the content of an XML element, guided by the SDK's schema for it. */
export function encodeXml(value: unknown, schema: NormalizedSchema): string {
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== 'object' || value === null) return escapeXml(String(value));
  if (Array.isArray(value)) {
    const item = schema.getValueSchema();
    const name = item.getMergedTraits().xmlName ?? 'member';
    return value.map((each) => element(name, encodeXml(each, item))).join('');
  }
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return fields
    .map(([name, field]) => {
      const member = schema.getMemberSchema(name);
      return element(member.getMergedTraits().xmlName ?? name, encodeXml(field, member));
    })
    .join('');
}
