// Prints the number of tasks in the plan on stdin, or why it is refused.
import { text } from 'node:stream/consumers';
import { parsePlan } from '../../dist/lib/config/plan.js';

try {
  console.log(`${parsePlan(await text(process.stdin), 'plan.yaml').tasks.length} tasks`);
} catch (error) {
  console.log(error.message);
}
