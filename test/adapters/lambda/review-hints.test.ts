import { expect, it } from 'vitest';
import { reviewSchema } from '../../../lib/adapters/lambda/review.ts';
import { hintFor } from '../../../lib/adapters/lambda/review-hints.ts';
import { REVIEW_CASES, reviewOf } from './review-cases.ts';

const hintOf = (review: unknown) => hintFor(reviewSchema.parse(review).request);

it.each(REVIEW_CASES)('gives the right hint, or none, when $title', (write) => {
  expect(hintOf(reviewOf(write))).toEqual(write.hint);
});

it('gives no hint for any dry run', () => {
  expect(REVIEW_CASES.filter((write) => hintOf(reviewOf(write, { dryRun: true })))).toEqual([]);
});
