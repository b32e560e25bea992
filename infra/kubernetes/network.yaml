apiVersion: v1
kind: Service
metadata:
  name: trunkline
spec:
  selector: { app: trunkline }
  ports:
    - { name: http, port: 80, targetPort: public }
---
apiVersion: v1
kind: Service
metadata:
  name: trunkline-admin
spec:
  clusterIP: None
  # A draining node is still worth watching.
  publishNotReadyAddresses: true
  selector: { app: trunkline }
  ports:
    - { name: admin, port: 9090, targetPort: admin }
---
# The controller must pass WebSockets, keep a terminating pod's streams open, and try another pod
# after a refusal or a 503. How to ask for that differs from one controller to the next.
# Kubernetes leaves the streams of a frozen pod open. To have them cut within seconds, route through
# ../haproxy.cfg, with each pod's complete DNS name under trunkline-admin as a node's address.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: trunkline
spec:
  tls:
    - { hosts: [voice.example.com], secretName: trunkline-tls }
  rules:
    - host: voice.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: trunkline, port: { name: http } }
