/** Container engines, virtual machines and clusters. */
import type { Family, Judge } from "../rule.ts";

const copyOut: Judge = ({ operands, analysis }) => {
  const destination = operands.at(-1)!;
  if (/^[^/]*:/.test(destination)) analysis.hold("system");
  else if (destination !== "-") analysis.write(destination);
};

const copyFromPod: Judge = ({ operands, analysis }) => {
  if (operands[2].includes(":")) analysis.hold("network-write");
  else analysis.write(operands[2]);
};

const saveImage: Judge = (call) => void call.analysis.write(call.value("-o --output") ?? "");

const READS =
  "ps|ls|list|images|inspect|logs|log|top|stats|port|diff|history|events|version|info|" +
  "search|config|convert|df|du|show|exists|wait|help|services|status";
const GROUPS =
  "container|image|volume|network|system|builder|buildx|compose|context|manifest|node|" +
  "service|stack|secret|plugin|pod|machine|swarm|config";
const COMPOSE =
  "-f --file -p --project-name --profile --env-file --project-directory --ansi --progress";

export const CONTAINERS: Family = {
  "docker podman nerdctl buildah finch wslc docker-compose podman-compose crictl": {
    takesValue:
      `${COMPOSE} -H --host --context -c --config -l --log-level --format -o --output -n --namespace`,
    forwards: "... run|exec *",
    rules: [
      ["push", "publish", "docker push example.org/app"],
      ["image|compose|manifest|plugin push|publish", "publish", "docker compose push"],
      [
        "... build|bake --push|--output=*registry*|--output=*push=true*|-o=*registry*|-o=*push=true*",
        "publish",
        "docker build --push .",
      ],
      ["buildx imagetools create", "publish", "docker buildx imagetools create -t a b"],
      ["login|logout", "~/.docker/config.json", "docker login"],
      ["... run|exec *", "system", "docker run --rm alpine ls --help"],
      ["cp * *", copyOut, "docker cp web:/app/log ~/log"],
      ["compose|container cp * *", copyOut, "docker compose cp a.conf web:/etc/"],
      ["save|export", saveImage, "docker save -o ~/app.tar app"],
      ["image|container save|export", saveImage, "docker image save -o ~/app.tar app"],
      ["config create|rm", "system", "docker config rm site"],
      [`${READS}|scout|sbom|completion`, "pass", "docker logs web"],
      [`${GROUPS} ${READS}|imagetools`, "pass", "docker compose -f dev.yml ps"],
      [`${GROUPS} $`, "pass", "docker compose"],
      [`${GROUPS} *`, "system", "docker compose up -d"],
      ["*", "system", "docker stop web"],
    ],
  },
  "skopeo crane oras regctl cosign": {
    client: true,
    rules: [
      ["copy * docker://*", "publish", "skopeo copy oci:app docker://example.org/app"],
      [
        "copy * dir:*|oci*|docker-archive:*",
        "pass",
        "skopeo copy docker://example.org/app dir:app",
      ],
      [
        "push|copy|cp|tag|sync|sign|attach|attest|publish|mutate|append|rebase|flatten",
        "publish",
        "crane push app.tar example.org/app",
      ],
      ["delete|clean", "network-write", "crane delete example.org/app"],
    ],
  },
  ko: {
    rules: [[
      "build|publish|apply|resolve !-L|--local|--push=false",
      "publish",
      "ko build ./cmd/app",
    ]],
  },
  pack: {
    rules: [
      ["build --publish", "publish", "pack build example.org/app --publish"],
      ["build", "system", "pack build app"],
    ],
  },
  "minikube kind k3d colima lima limactl vagrant multipass lxc incus virsh distrobox orb devcontainer ddev lando":
    {
      takesValue: "-p --profile",
      rules: [[
        "... start|stop|delete|create|up|halt|destroy|reload|provision|launch|restart|load|enable|disable|import|rm|exec|ssh|shutdown|undefine",
        "system",
        "kind create cluster",
      ]],
    },
  "kubectl k oc kubecolor": {
    takesValue:
      "-n --namespace --context --kubeconfig --cluster --user -s --server --as --token -f " +
      "--filename -l --selector -o --output -c --container --request-timeout -k",
    dryRun: "--local",
    rules: [
      [
        "config set*|use*|delete-*|unset|rename-*",
        "~/.kube/config",
        "kubectl config use-context prod",
      ],
      ["rollout status|history", "pass", "kubectl rollout status deploy/web"],
      ["auth reconcile", "network-write", "kubectl auth reconcile -f roles.yml"],
      ["apply view-last-applied", "pass", "kubectl apply view-last-applied deploy/web"],
      ["cp * *", copyFromPod, "kubectl cp dump.sql db-0:/tmp/"],
      ["krew install|upgrade|uninstall", "global-install", "kubectl krew install ctx"],
      [
        "apply|create|delete|edit|patch|replace|scale|autoscale|rollout|set|label|annotate|taint|" +
        "drain|cordon|uncordon|expose|run|exec|rsh|debug|certificate|new-*|start-build",
        "network-write",
        "kubectl delete pod web-0",
      ],
    ],
  },
  "kubectx kubens": { dryRun: "-c --current", rules: [["*", "~/.kube/config", "kubectx prod"]] },
  "helm helmfile": {
    takesValue:
      "-n --namespace --kube-context --kube-as-user --kubeconfig -f --values -e --environment",
    outputs: "-d --destination --output-dir --untardir",
    rules: [
      [
        "install|upgrade|uninstall|delete|rollback|test|apply|sync|destroy",
        "network-write",
        "helm upgrade -i web ./chart",
      ],
      ["push|cm-push", "publish", "helm push web.tgz oci://example.org/charts"],
      ["plugin install|uninstall|update", "global-install", "helm plugin install ./diff"],
      [
        "repo|registry add|remove|rm|login|logout",
        "~/.config/helm",
        "helm repo add a https://example.org",
      ],
    ],
  },
  "argocd argo flux istioctl velero eksctl kops nomad consul vault etcdctl temporal": {
    client: true,
    rules: [
      [
        "... get|list|ls|status|read|describe|diff|logs|plan|validate|version|lookup",
        "pass",
        "argocd app get sync",
      ],
      [
        "... create|delete|del|destroy|sync|set|put|patch|write|run|stop|submit|install|uninstall|apply|" +
        "bootstrap|reconcile|suspend|resume|rollback|scale|upgrade|update|enable|disable|revoke|terminate|" +
        "unset|undelete|add|import|promote|leave|force-leave|compact*|defrag|tune|move|signal|retry",
        "network-write",
        "vault kv put secret/app key=1",
      ],
    ],
  },
  "skaffold tilt": { rules: [["run|deploy|dev|delete|up|down", "network-write", "skaffold run"]] },
};
