"""A Kubernetes cluster on one `Node`. It has no scheduler, so each pod names the node."""

import json
import os
import secrets

from harness import wait_until
from helpers.conda import conda_prefix
from helpers.deploy import APP_IMAGE
from helpers.node import GATEWAY, SOCKET

NODE_NAME = "node-1"
SERVER = f"https://{GATEWAY}:6443"
ETCD = "http://127.0.0.1:2379"
# The kubelet would set these for the whole machine, so it is shown files that have its values.
KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}


class Cluster:
    def __init__(self, node):
        packages = ["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"]
        self.node, self.programs = node, conda_prefix("kubernetes", *packages) / "bin"
        self.directory = node.directory / "cluster"
        self.directory.mkdir()
        self.access = f"--kubeconfig={self.directory}/kubeconfig"
        self.client = [self.programs / "kubectl", self.access, f"--cache-dir={self.directory}"]
        self.start_control_plane()
        self.start_name_server()
        self.start_kubelet()

    def write(self, name, content):
        path = self.directory / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def start_control_plane(self):
        node, token, key = self.node, secrets.token_hex(16), self.directory / "accounts.key"
        server = {"server": SERVER, "certificate-authority": f"{self.directory}/apiserver.crt"}
        access = {"apiVersion": "v1", "kind": "Config", "current-context": "test"}
        access["clusters"] = [{"name": "test", "cluster": server}]
        access["users"] = [{"name": "test", "user": {"token": token}}]
        access["contexts"] = [{"name": "test", "context": {"cluster": "test", "user": "test"}}]
        self.write("kubeconfig", access)
        tokens = self.write("tokens.csv", f"{token},test,test,system:masters\n")
        node.run("openssl", "genrsa", "-out", key, 2048)
        node.start(
            *[self.programs / "etcd", "--data-dir=/run/etcd"],
            *[f"--listen-client-urls={ETCD}", f"--advertise-client-urls={ETCD}"],
            ready=[self.programs / "etcdctl", f"--endpoints={ETCD}", "endpoint", "health"],
        )
        node.start(
            *[self.programs / "kube-apiserver", f"--etcd-servers={ETCD}", "--allow-privileged"],
            *[f"--advertise-address={GATEWAY}", f"--bind-address={GATEWAY}"],
            *[f"--cert-dir={self.directory}", f"--token-auth-file={tokens}"],
            *[f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"],
            *[f"--service-account-issuer={SERVER}", "--service-cluster-ip-range=10.88.8.0/24"],
            *["--authorization-mode=RBAC", "--kubelet-preferred-address-types=InternalIP"],
            ready=[*self.client, "get", "--raw=/readyz"],
        )
        controllers = "job,serviceaccount,garbagecollector,root-ca-cert-publisher"
        node.start(
            *[self.programs / "kube-controller-manager", self.access, "--secure-port=0"],
            *[f"--controllers={controllers}", "--leader-elect=false"],
            "--flex-volume-plugin-dir=/run/volume-plugins",
            ready=[*self.client, "get", "serviceaccount", "default"],
        )

    def start_name_server(self):
        """In the place of the cluster's own, and of Services: see `publish`."""
        (self.directory / "hosts").mkdir()
        self.node.start(
            *["dnsmasq", "--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts"],
            *["--local=/#/", f"--hostsdir={self.directory}/hosts"],
            ready=["true"],
        )

    def start_kubelet(self):
        node = self.node
        for name, value in KERNEL_SETTINGS.items():
            shown = self.write(os.path.basename(name), f"{value}\n")
            node.run("mount", "--bind", shown, f"/proc/sys/{name}")
        config = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "containerRuntimeEndpoint": f"unix://{SOCKET}",
            "protectKernelDefaults": True,
            "cgroupRoot": node.cgroup,
            "enforceNodeAllocatable": [],
            "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"},
            "clusterDNS": [GATEWAY],
            "clusterDomain": "cluster.local",
            "resolvConf": "",
            "failSwapOn": False,
            "makeIPTablesUtilChains": False,
            "oomScoreAdj": 0,
            "evictionHard": {"memory.available": "0%"},
            "imageGCHighThresholdPercent": 100,
            "volumePluginDir": "/run/volume-plugins",
        }
        node.start(
            *[self.programs / "kubelet", self.access, f"--config={self.write('kubelet', config)}"],
            *[f"--hostname-override={NODE_NAME}", f"--node-ip={GATEWAY}"],
            ready=[*self.client, "wait", "--for=condition=Ready", f"node/{NODE_NAME}"],
        )

    def kubectl(self, *args, **options):
        return self.node.run(*self.client, *args, **options)

    def get(self, *args):
        return json.loads(self.kubectl("get", "--output=json", *args))

    def start_pod(self, name, command, labels, namespace="default"):
        """Returns its address once it runs."""
        container = {"name": name, "image": APP_IMAGE, "imagePullPolicy": "Never"}
        container["command"] = command
        container["securityContext"] = {"seccompProfile": {"type": "RuntimeDefault"}}
        pod = {"apiVersion": "v1", "kind": "Pod"}
        pod["metadata"] = {"name": name, "namespace": namespace, "labels": labels}
        pod["spec"] = {"nodeName": NODE_NAME, "containers": [container]}
        wait_until(lambda: self.get("serviceaccounts", "-n", namespace)["items"])
        self.kubectl("create", "--filename=-", input=json.dumps(pod))
        wait_until(lambda: self.status_of(name, namespace)["phase"] == "Running")
        return self.status_of(name, namespace)["podIP"]

    def status_of(self, pod, namespace="default"):
        return self.get("pod", pod, "-n", namespace)["status"]

    def publish(self, name, address):
        """Pods then find the address as NAME.default."""
        self.write(f"hosts/{name}", f"{address} {name}.default.svc.cluster.local\n")
