# Alerting rules for gslbd. They take the scrape job to be named "gslbd".
#
# Where a target has a label of the same name as one of gslbd's, such as "region" or "service",
# Prometheus renames gslbd's to "exported_region" and so on. Each label_replace() takes it back.
groups:
  - name: gslbd-nameserver
    rules:
      - alert: GslbdDown
        expr: up{job="gslbd"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped, and may not be answering queries."

      - alert: GslbdDroppingQueries
        expr: |
          sum without (reason) (rate(gslbd_queries_dropped_total{reason=~"queue_full|shed_.*|send_failed"}[5m]))
            > 0.01 * sum without (transport, rcode) (rate(gslbd_queries_total[5m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is overloaded, and drops over 1 query for every 100 it answers."

      - alert: GslbdProbesLate
        expr: gslbd_probe_lag_seconds > 5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is behind with its probes, so it notices failures late."

      - alert: GslbdProbesStalled
        expr: |
          count without (service, pool, endpoint, address, exported_pool,
                         exported_region, exported_service, exported_endpoint, exported_address) (
            label_replace(gslbd_probe_age_seconds > 600, "region", "$1", "exported_region", "(.+)")) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has had no result for 10 minutes from some probes of {{ $labels.region }}."

      - alert: GslbdReloadRejected
        expr: gslbd_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its configuration, and serves an earlier one."

      - alert: GslbdOnLastGood
        expr: gslbd_last_good_in_use == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not start with its files, and serves the last good configuration."

      - alert: GslbdFilesHeldBack
        expr: gslbd_files_held_back > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds back the changes to some included files."

      - alert: GslbdFilesDiffer
        expr: gslbd_files_differing > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has files on disk that are not what it serves."

      - alert: GslbdLastGoodOutdated
        expr: gslbd_last_good_outdated == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot store its last good configuration."

      - alert: GslbdObjectsHeldBack
        expr: gslbd_objects_held_back > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not serve some of the API's objects, since they do not fit its files."

      - alert: GslbdUpdatesFailing
        expr: increase(gslbd_updates_total{result="failed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not store a dynamic update, so a certificate may not be renewed."

      # Long enough to pass over somebody who mistypes a token.
      - alert: GslbdRequestsUnauthorized
        expr: rate(gslbd_admin_requests_refused_total{reason="unauthorized"}[5m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing API requests: some job has a wrong token, or too few rights."

      - alert: GslbdRestartRequired
        expr: gslbd_restart_required == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has changed settings that wait for a restart."

      - alert: GslbdStoreFailing
        expr: gslbd_store_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use its state store, so it refuses drains."

      - alert: GslbdSecondaryStale
        expr: gslbd_secondary_stale == 1 and gslbd_secondary_serving == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot refresh {{ $labels.zone }}, and serves its last good copy."

      - alert: GslbdSecondaryExpiring
        expr: gslbd_secondary_expires_in_seconds < 6 * 3600 and gslbd_secondary_stale == 1 and gslbd_secondary_serving == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot refresh {{ $labels.zone }}, which expires in {{ $value | humanizeDuration }}."

      - alert: GslbdSecondaryDown
        expr: gslbd_secondary_serving == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no usable copy of {{ $labels.zone }}, and answers SERVFAIL."

      - alert: GslbdSecondaryUnsaved
        expr: gslbd_secondary_unsaved == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write its copy of {{ $labels.zone }} to disk."

      - alert: GslbdClusterStale
        expr: gslbd_kubernetes_stale == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot watch the cluster {{ or $labels.exported_cluster $labels.cluster }}, and serves its last lists."

      - alert: GslbdClusterEndpointsRetained
        expr: gslbd_kubernetes_retained_endpoints > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The cluster {{ or $labels.exported_cluster $labels.cluster }} no longer gives {{ $value }} endpoints, which {{ $labels.instance }} keeps for now."

      - alert: GslbdClusterObjectSkipped
        expr: gslbd_kubernetes_problems > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot serve some objects of the cluster {{ or $labels.exported_cluster $labels.cluster }} as they ask ({{ $labels.reason }})."

      - alert: GslbdAliasStale
        expr: gslbd_alias_stale == 1 and gslbd_alias_addresses > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot resolve {{ $labels.alias }} for {{ $labels.family }}, and serves its last good addresses."

      - alert: GslbdAliasUnresolved
        expr: gslbd_alias_addresses == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no {{ $labels.family }} address for {{ $labels.alias }}, whose endpoints count as down."

      - alert: GslbdSecondaryNotNotified
        expr: max without (zone) (gslbd_transfer_out_notify_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The secondary {{ $labels.secondary }} does not acknowledge NOTIFY from {{ $labels.instance }}, and may be serving a stale zone."

      - alert: GslbdProxyRejected
        expr: rate(gslbd_queries_dropped_total{reason=~"proxy_.*"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops queries at a PROXY listener ({{ $labels.reason }})."

      - alert: GslbdNotificationsFailing
        expr: gslbd_notify_failing == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot deliver its notifications to {{ $labels.receiver }}."

  # These take the nameservers together, so that one incident is one alert.
  - name: gslbd-steering
    rules:
      - alert: GslbdPoolAllDown
        expr: |
          max by (job, pool) (label_replace(
            gslbd_pool_all_down,
            "pool", "$1", "exported_pool", "(.+)")) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Pool {{ $labels.pool }} has no healthy endpoint for any of its services."

      - alert: GslbdServiceAllDown
        expr: |
          max by (job, service) (label_replace(
            gslbd_service_all_down unless on (job, instance, service, exported_service) (
              gslbd_service_pool_answers_total
                and on (job, instance, pool, exported_pool) gslbd_pool_all_down == 1),
            "service", "$1", "exported_service", "(.+)")) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} has no healthy endpoint."

      - alert: GslbdRegionDown
        expr: |
          min by (job, region) (label_replace(
            gslbd_region_endpoints_up == 0 and gslbd_region_endpoints > 0
              unless on (job, instance, region, exported_region)
              min by (job, instance, region, exported_region) (gslbd_endpoint_drained_ratio) == 1,
            "region", "$1", "exported_region", "(.+)"))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.region }} has no healthy endpoint, and is not drained."

      - alert: GslbdEndpointDown
        expr: |
          min by (job, service, region, endpoint) (label_replace(label_replace(label_replace(
            gslbd_endpoint_up == 0 unless gslbd_endpoint_drained_ratio == 1
              unless on (job, instance, pool, exported_pool) gslbd_pool_all_down,
            "service", "$1", "exported_service", "(.+)"),
            "region", "$1", "exported_region", "(.+)"),
            "endpoint", "$1", "exported_endpoint", "(.+)"))
          unless on (job, region)
            label_replace(gslbd_region_endpoints_up == 0, "region", "$1", "exported_region", "(.+)")
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Endpoint {{ $labels.endpoint }} of {{ $labels.service }} in {{ $labels.region }} is down."

      - alert: GslbdPoolEndpointDown
        expr: |
          min by (job, pool, region, endpoint) (label_replace(label_replace(label_replace(
            (gslbd_endpoint_up == 0 unless gslbd_endpoint_drained_ratio == 1)
              and on (job, instance, pool, exported_pool) gslbd_pool_all_down,
            "pool", "$1", "exported_pool", "(.+)"),
            "region", "$1", "exported_region", "(.+)"),
            "endpoint", "$1", "exported_endpoint", "(.+)"))
          unless on (job, region)
            label_replace(gslbd_region_endpoints_up == 0, "region", "$1", "exported_region", "(.+)")
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Endpoint {{ $labels.endpoint }} of pool {{ $labels.pool }} in {{ $labels.region }} is down."

      - alert: GslbdRegionShedding
        expr: |
          min by (job, region) (label_replace(
            gslbd_region_admit_ratio,
            "region", "$1", "exported_region", "(.+)")) < 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.region }} is short of capacity, and sends some of its clients elsewhere."

      - alert: GslbdRegionOverloaded
        expr: |
          max by (job, region) (label_replace(
            gslbd_region_utilization_ratio and gslbd_feed_stale == 0,
            "region", "$1", "exported_region", "(.+)")) > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.region }} stays over its limit: steering cannot relieve it."

      # No region sheds then. One without a fresh report may have room.
      - alert: GslbdAllRegionsOverloaded
        expr: |
          max by (job) (
            count by (job, instance) (gslbd_region_endpoints_serving > 0)
            unless count by (job, instance) (
              gslbd_region_endpoints_serving > 0
              unless (gslbd_region_utilization_ratio > 1 and gslbd_feed_stale == 0)))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Every region that serves is over capacity, so steering cannot relieve them."

      - alert: GslbdLoadSteeringHoldsBack
        expr: |
          max by (job, region, reason) (label_replace(
            gslbd_region_restraint{reason=~"no_room|whole_resolvers|lump"},
            "region", "$1", "exported_region", "(.+)")) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Load steering is holding back in {{ $labels.region }}: {{ $labels.reason }}."
          description: >-
            Add capacity there. For no_room, a standby can be given a weight; otherwise a networks
            rule can move a large resolver or subnet. gslbctl status says more.

      - alert: GslbdCascade
        expr: |
          max by (job, region) (label_replace(
            gslbd_region_restraint{reason="cascade"},
            "region", "$1", "exported_region", "(.+)")) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.region }} and another region have failed their probes under load."
          description: >-
            Clients for whom no healthy region has room may be sent to the smallest, to keep the
            others up. Add capacity, or have the regions refuse what they cannot serve.

      - alert: GslbdFeedDistrusted
        expr: |
          max by (job, region, reason) (label_replace(
            gslbd_region_restraint{reason=~"distrusted_feed|unmoved_feed"},
            "region", "$1", "exported_region", "(.+)")) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.region }} reports a load that its traffic cannot explain."
          description: "Check the fields and limits of its feed's signals, and the regions' capacities."

      # It looks back, so that a region that is ejected again and again is one alert.
      - alert: GslbdRegionEjected
        expr: |
          max by (job, region) (label_replace(
            max_over_time(gslbd_region_ejected[10m]),
            "region", "$1", "exported_region", "(.+)")) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.region }} has been ejected: it passes its probes, but fails real requests."

      # Under the threshold of ejection, or over it while too many other regions are out.
      - alert: GslbdRegionBrownOut
        expr: |
          max by (job, region) (label_replace(
            gslbd_region_error_ratio >= clamp_max(gslbd_region_error_threshold_ratio, 0.05)
              unless gslbd_region_ejected == 1,
            "region", "$1", "exported_region", "(.+)"))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.region }} fails {{ $value | humanizePercentage }} of its requests, and is still served."

      - alert: GslbdFeedStale
        expr: |
          max by (job, region) (label_replace(
            gslbd_feed_stale,
            "region", "$1", "exported_region", "(.+)")) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.region }} reports no load, so its admit fraction is frozen."

      - alert: GslbdDrainForgotten
        expr: |
          max by (job, region) (label_replace(
            gslbd_region_drain_age_seconds,
            "region", "$1", "exported_region", "(.+)")) > 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.region }} has been drained for over a day, with no end set."

      - alert: GslbdAwaitsFailback
        expr: |
          max by (job, service) (label_replace(
            gslbd_service_awaits_failback,
            "service", "$1", "exported_service", "(.+)")) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} is on its standby, and waits for gslbctl failback."

      - alert: GslbdForcedUp
        expr: |
          max by (job, region) (label_replace(
            gslbd_region_force_ups,
            "region", "$1", "exported_region", "(.+)")) > 0
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.region }} is forced up, so a real failure there would move nobody."

      - alert: GslbdNeverProbed
        expr: |
          count by (job, instance, region) (label_replace(
            gslbd_breaker_state == -1,
            "region", "$1", "exported_region", "(.+)"))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot probe some of {{ $labels.region }}; gslbctl status says why."

      # While renewal works they have 5 to 7 days left.
      - alert: GslbdSignaturesExpiring
        expr: gslbd_dnssec_earliest_expiry_timestamp_seconds - time() < 4 * 24 * 3600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not renewing its DNSSEC signatures, or its clock is behind."

      - alert: GslbdSigningOverBudget
        expr: rate(gslbd_dnssec_over_budget_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} turns away {{ or $labels.exported_kind $labels.kind }} queries that it has no time to sign."

      - alert: GslbdLatencyMapStuck
        expr: gslbd_latency_healthy == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot get or store a new latency map: gslbctl status says why."

      - alert: GslbdLatencyMapOld
        expr: gslbd_latency_map_age_seconds > 2 * 86400 unless on (job) gslbd_latency_info{role="file"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} steers by a latency map that is over two days old."

      - alert: GslbdLatencyMapLags
        expr: |
          min by (job, node) (label_replace(
            gslbd_fleet_node_latency_map_lags,
            "node", "$1", "exported_node", "(.+)")) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} steers by an older latency map than the other nameservers."

      - alert: GslbdLatencySeveralBuilders
        expr: count by (job) (gslbd_latency_info{role="builder"}) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nameservers build different latency maps: give them all the same latency.from."

      - alert: GslbdLatencyNoSamples
        expr: |
          increase(gslbd_latency_samples_total{result="kept"}[1h]) == 0
            and on (job, instance) gslbd_latency_subnets
        for: 5h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} gets no latency samples: check the beacon and its shippers."

      - alert: GslbdLatencySamplesSkipped
        expr: |
          sum by (job) (rate(gslbd_latency_samples_total{result!~"kept|surplus|passed_on|undelivered"}[15m]))
            > 0.1 * sum by (job) (rate(gslbd_latency_samples_total{result!~"passed_on|undelivered"}[15m]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the latency samples are skipped: gslbd_latency_samples_total says why."

      - alert: GslbdFleetAlone
        expr: gslbd_fleet_alone == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach etcd, so it misses the fleet's drains and votes."

      - alert: GslbdFleetObjectsBehind
        expr: gslbd_fleet_objects_healthy == 0 or gslbd_revision < gslbd_fleet_revision offset 1m
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not serve or save the fleet's latest changes: gslbctl status says why."

      - alert: GslbdFleetOutvoted
        expr: gslbd_fleet_outvoted > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps being overruled by the other nameservers: check its links."

      # By the median, since a node whose clock is wrong takes all the others to be.
      - alert: GslbdFleetClockSkew
        expr: |
          quantile by (job, node) (0.5, label_replace(
            abs(gslbd_fleet_node_clock_skew_seconds),
            "node", "$1", "exported_node", "(.+)")) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.node }} is far from those of the other nameservers: check NTP."

      # Long enough for a change to be rolled out.
      - alert: GslbdFleetConfigDiffers
        expr: max by (job) (gslbd_fleet_node_config_differs) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The nameservers' configurations differ: gslbctl status says where."
