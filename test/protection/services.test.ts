import { POSTGRES, proposedFor, REDIS } from '../support/services.ts';
import { pkg, refusals, touched } from './changes.ts';

test("what a service runs is protected like a gate's", async () => {
  const services = { stub: { run: 'npm run stub -- --port {port}', ready: 'sh scripts/ready.sh' } };
  const files = { 'package.json': pkg({ stub: 'node stub.js' }), 'stub.js': '', 'scripts/ready.sh': '', 'app.js': '' };
  expect(await refusals({ services }, files, touched('stub.js', 'scripts/ready.sh', 'app.js'))).toEqual([
    'stub.js: the service stub runs it',
    'scripts/ready.sh: the service stub runs it',
  ]);
});

test("the proposed services protect none of the project's files", async () => {
  const services = await proposedFor({ POSTGRES, REDIS }, 'none');
  const edits = touched('bin/initdb', 'postgres', 'postmaster.pid', 'migrations/1.sql', 'app.js');
  expect(await refusals({ services }, {}, edits)).toEqual([]);
});
