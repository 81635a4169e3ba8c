{{/*
gslbd.yaml: the user's text as it is, followed by the chart's keys. To parse it and print it again
would move the lines that errors name, and turn the key `on` and the country `NO` into booleans.
*/}}
{{- define "gslbd.config" -}}
{{- $given := fromYaml .Values.config }}
{{- if $given.Error }}
  {{- fail (print "config is not a YAML map: " $given.Error) }}
{{- end }}

{{- $tokens := dict }}
{{- range $name, $grant := .Values.tokens.grants }}
  {{- $_ := set $tokens $name (merge (dict "file" (print "/run/gslbd/tokens/" $name)) $grant) }}
{{- end }}
{{- $admin := dict "listen" (print .Values.admin.address ":" (int .Values.admin.port)) "tokens" $tokens }}
{{- if .Values.admin.tlsSecret }}
  {{- $_ := set $admin "tls" (dict "cert_file" "/run/gslbd/tls/tls.crt" "key_file" "/run/gslbd/tls/tls.key") }}
{{- end }}

{{- $fixed := dict "state_dir" "/var/lib/gslbd" "admin" $admin }}
{{- $defaults := dict "nsid" "${POD_NAME}" "guards" dict "reload_on_change" true }}
{{- $_ := set $defaults "cookies" (dict "secret_files" (list "/run/gslbd/tokens/cookie-secret")) }}
{{- if .Values.hostNetwork }}
  {{- /* Not every address, since the node's own resolver may have port 53 of one. */}}
  {{- $_ := set $defaults "listen" (list "${POD_IP}") }}
{{- else }}
  {{- $port := include "gslbd.dnsPort" . }}
  {{- $listen := list (print "0.0.0.0:" $port) }}
  {{- $_ := set $fixed "listen" (.Values.ipv6 | ternary (append $listen (print "[::]:" $port)) $listen) }}
{{- end }}

{{- range $key, $_ := $fixed }}
  {{- if hasKey $given $key }}
    {{- fail (printf "config must not have `%s`: the chart sets it, to agree with the pod" $key) }}
  {{- end }}
{{- end }}
{{- $added := deepCopy $fixed }}
{{- range $key, $value := $defaults }}
  {{- if not (hasKey $given $key) }}
    {{- $_ := set $added $key $value }}
  {{- end }}
{{- end }}

{{- $whole := printf "%s\n# From the chart.\n%s\n" .Values.config (toYaml $added) }}
{{- if not (hasKey (fromYaml $whole) "state_dir") }}
  {{- fail "config must be one YAML document with its keys at the left margin, so that the chart can add its own" }}
{{- end }}
{{- $whole }}
{{- end }}

{{/* Of the keys that a reload does not take up, so that only a change to those restarts the pods. */}}
{{- define "gslbd.restartChecksum" -}}
{{- $config := include "gslbd.config" . | fromYaml }}
{{- $fleet := omit ($config.fleet | default dict) "down_share" }}
{{- $proxied := dig "proxy_protocol" "listen" "" $config }}
{{- list $config.listen $config.workers $config.xdp $config.admin.listen $fleet $proxied | toJson | sha256sum }}
{{- end }}
