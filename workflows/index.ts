export { attempt } from './attempt/workflow.ts';
export { epic } from './epic/workflow.ts';
export { node } from './node.ts';
export { replan } from './replan.ts';
export { review } from './review.ts';
