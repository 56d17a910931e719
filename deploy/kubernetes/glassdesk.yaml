# Set the image and the host, and make the secret first:
#   kubectl create secret generic glassdesk --from-env-file=FILE
# with GLASSDESK_DATABASE_URL, GLASSDESK_SECRET_KEY, GLASSDESK_ADMIN_TOKEN and your model's settings.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: glassdesk
spec:
  replicas: 2
  selector:
    matchLabels: { app: glassdesk }
  strategy: # for a version that has a migration, scale to 0 first
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: glassdesk }
    spec:
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add variables that begin with GLASSDESK_
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: glassdesk
          image: glassdesk:0.1.0
          ports:
            - { name: http, containerPort: 8000 }
          envFrom:
            - secretRef: { name: glassdesk }
          env:
            - { name: GLASSDESK_PUBLIC_URL, value: "https://glassdesk.example.com" }
            - { name: GLASSDESK_DEMO, value: "false" }
            - { name: GLASSDESK_LOG_FORMAT, value: json }
            - { name: FORWARDED_ALLOW_IPS, value: 10.0.0.0/8 } # your ingress controller's addresses
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 4Gi }
          startupProbe:
            httpGet: { path: "/health?probe=live", port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: "/health?probe=live", port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # until the ingress sends it nothing new
              exec: { command: [sleep, "5"] }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # Each new pod downloads the embedding model here. Mount your agents too, and set GLASSDESK_AGENTS_DIR.
        # Point GLASSDESK_AUDIT_MARK at a file on a volume that outlives the pods: see docs/operations.md.
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: glassdesk
  annotations: # they keep a browser on one replica. Traefik reads them here, and not on the Ingress
    traefik.ingress.kubernetes.io/service.sticky.cookie: "true"
    traefik.ingress.kubernetes.io/service.sticky.cookie.name: glassdesk_route
    traefik.ingress.kubernetes.io/service.sticky.cookie.secure: "true"
    traefik.ingress.kubernetes.io/service.sticky.cookie.httponly: "true"
spec:
  selector: { app: glassdesk }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: glassdesk
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: glassdesk }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: glassdesk
  annotations:
    traefik.ingress.kubernetes.io/router.entrypoints: websecure
spec:
  # Another controller needs cookie affinity, WebSockets, bodies of 51 MB, and answers that take 900 seconds.
  # Traefik gives an upload 60 seconds. For slow links, raise the entry point's respondingTimeouts.readTimeout.
  ingressClassName: traefik
  tls:
    - { hosts: [glassdesk.example.com], secretName: glassdesk-tls }
  rules:
    - host: glassdesk.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: glassdesk, port: { name: http } }
