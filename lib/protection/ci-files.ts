import { matcher } from './paths.ts';

export const isCiFile = matcher([
  '.{github,gitea,forgejo}/{workflows,actions}/**',
  '.{circleci,buildkite,woodpecker,azure-pipelines,semaphore,teamcity,tekton,builds,gitlab/ci,gitlab-ci}/**',
  '.{gitlab-ci,travis,drone,woodpecker,cirrus,appveyor,build}.{yml,yaml}',
  '{azure-pipelines,bitbucket-pipelines,appveyor,cloudbuild,buildspec,codemagic,bitrise}.{yml,yaml}',
  '**/*.gitlab-ci.{yml,yaml}',
  '**/Jenkinsfile{,.*}',
]);
