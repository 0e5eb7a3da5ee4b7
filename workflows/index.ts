export { attempt } from './attempt/workflow.ts';
export { epic } from './epic/workflow.ts';
export { node } from './node/workflow.ts';
export { replan } from './epic/planning/replan-workflow.ts';
export { review } from './epic/review/workflow.ts';
