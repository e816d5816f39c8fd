# Runs one experiment on the pods of one node; see docs/kubernetes.md.
# Change the experiment, `nodeName` and `image`.
apiVersion: v1
kind: Namespace
metadata:
  name: sysfault
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: experiment
  namespace: sysfault
data:
  experiment.yaml: |
    format: sysfault-experiment
    version: 1
    name: The shop without its database
    targets:
      shop: {label: "app=shop,io.kubernetes.pod.namespace=default"}
    probes:
      - {name: health, http: "http://shop.default:8080/health", every: 250ms, within: 2s}
      - {name: orders, http: "http://shop.default:8080/orders", every: 250ms, within: 2s}
    phases:
      - {name: before, for: 2s}
      - name: database down
        for: 5s
        faults: [{condition: "peer-down:peer=:5432"}]
        must_fail: [orders]
      - {name: database back, for: 3s, recover_within: 1s}
      - name: shop killed
        for: 30s
        faults: [{kill: true}]
        recover_within: 25s
---
apiVersion: batch/v1
kind: Job
metadata:
  name: experiment
  namespace: sysfault
spec:
  backoffLimit: 0 # A failed experiment must not give its faults again.
  template:
    spec:
      nodeName: node-1
      restartPolicy: Never
      hostPID: true
      automountServiceAccountToken: false
      containers:
        - name: sysfault
          image: localhost/sysfault
          imagePullPolicy: IfNotPresent
          args: [experiment, -o, /results, /experiment/experiment.yaml]
          env:
            - {name: CONTAINER_RUNTIME_ENDPOINT, value: "unix:///run/cri.sock"}
          securityContext:
            privileged: true
          volumeMounts:
            - {name: experiment, mountPath: /experiment, readOnly: true}
            - {name: results, mountPath: /results}
            - {name: runtime, mountPath: /run/cri.sock}
            - {name: cgroups, mountPath: /sys/fs/cgroup}
      volumes:
        - name: experiment
          configMap: {name: experiment, defaultMode: 0555}
        - name: results
          hostPath: {path: /var/lib/sysfault, type: DirectoryOrCreate}
        - name: runtime
          hostPath: {path: /run/containerd/containerd.sock, type: Socket}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
