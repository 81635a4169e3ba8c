# promtool test rules alerts_test.yml
#
# Each test lists every alert that is firing, so it also shows which are not.
rule_files: [alerts.yml]

tests:
  - name: A healthy nameserver, with a drained region that is down for maintenance
    interval: 1m
    input_series:
      - {series: 'up{job="gslbd",instance="ns1"}', values: 1x90}
      - {series: 'up{job="other",instance="db1"}', values: 0x90}
      - {series: 'gslbd_queries_total{instance="ns1",rcode="NOERROR"}', values: 0+6000x90}
      - {series: 'gslbd_queries_dropped_total{instance="ns1",reason="queue_full"}', values: 0+6x90}
      - {series: 'gslbd_queries_dropped_total{instance="ns1",reason="rate_limited"}', values: 0+9000x90}
      - {series: 'gslbd_probe_lag_seconds{instance="ns1"}', values: 0x90}
      - {series: 'gslbd_probe_age_seconds{instance="ns1",region="east"}', values: 30x90}
      - {series: 'gslbd_last_reload_successful{instance="ns1"}', values: 1x90}
      - {series: 'gslbd_objects_held_back{instance="ns1"}', values: 0x90}
      - {series: 'gslbd_last_good_in_use{instance="ns1"}', values: 0x90}
      - {series: 'gslbd_files_held_back{instance="ns1"}', values: 0x90}
      - {series: 'gslbd_files_differing{instance="ns1"}', values: 0x90}
      - {series: 'gslbd_last_good_outdated{instance="ns1"}', values: 0x90}
      - {series: 'gslbd_restart_required{instance="ns1"}', values: 0x90}
      - {series: 'gslbd_store_healthy{instance="ns1"}', values: 1x90}
      - {series: 'gslbd_service_all_down{service="app"}', values: 0x90}
      - {series: 'gslbd_region_endpoints{region="east"}', values: 1x90}
      - {series: 'gslbd_region_endpoints_up{region="east"}', values: 0x90}
      - {series: 'gslbd_endpoint_up{service="app",region="east",endpoint="blue"}', values: 0x90}
      - {series: 'gslbd_endpoint_drained_ratio{service="app",region="east",endpoint="blue"}', values: 1x90}
      - {series: 'gslbd_region_drain_age_seconds{region="east"}', values: 0+60x90}
      - {series: 'gslbd_region_endpoints{region="unused"}', values: 0x90}
      - {series: 'gslbd_region_endpoints_up{region="unused"}', values: 0x90}
      - {series: 'gslbd_region_admit_ratio{region="west"}', values: 0.97x90}
      - {series: 'gslbd_region_utilization_ratio{region="west"}', values: 0.8x90}
      - {series: 'gslbd_feed_stale{region="west"}', values: 0x90}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 80m, exp_samples: []}

  - name: A nameserver in trouble
    interval: 1m
    input_series:
      - {series: 'up{job="gslbd",instance="ns2"}', values: 0x90}
      - {series: 'gslbd_queries_total{instance="ns1",rcode="NOERROR"}', values: 0+6000x90}
      - {series: 'gslbd_queries_dropped_total{instance="ns1",reason="shed_junk"}', values: 0+600x90}
      - {series: 'gslbd_probe_lag_seconds{instance="ns1"}', values: 9x90}
      - {series: 'gslbd_probe_age_seconds{instance="ns1",region="east",service="app"}', values: 0+60x90}
      - {series: 'gslbd_last_reload_successful{instance="ns1"}', values: 0x90}
      - {series: 'gslbd_objects_held_back{instance="ns1"}', values: 1x90}
      - {series: 'gslbd_last_good_in_use{instance="ns1"}', values: 1x90}
      - {series: 'gslbd_files_held_back{instance="ns1"}', values: 1x90}
      - {series: 'gslbd_files_differing{instance="ns1"}', values: 1x90}
      - {series: 'gslbd_last_good_outdated{instance="ns1"}', values: 1x90}
      - {series: 'gslbd_restart_required{instance="ns1"}', values: 1x90}
      - {series: 'gslbd_store_healthy{instance="ns1"}', values: 0x90}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 0m, exp_samples: []}
      - expr: sum by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="GslbdDown",instance="ns2"}', value: 1}
          - {labels: '{alertname="GslbdDroppingQueries",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdProbesLate",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdProbesStalled",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdReloadRejected",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdObjectsHeldBack",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdOnLastGood",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdFilesHeldBack",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdFilesDiffer",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdLastGoodOutdated",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdRestartRequired",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdStoreFailing",instance="ns1"}', value: 1}

  - name: A lost region is one alert, whatever the number of nameservers and endpoints
    interval: 1m
    input_series:
      - {series: 'gslbd_region_endpoints{instance="ns1",region="east"}', values: 2x30}
      - {series: 'gslbd_region_endpoints{instance="ns2",region="east"}', values: 2x30}
      - {series: 'gslbd_region_endpoints_up{instance="ns1",region="east"}', values: 0x30}
      - {series: 'gslbd_region_endpoints_up{instance="ns2",region="east"}', values: 0x30}
      - {series: 'gslbd_endpoint_up{instance="ns1",service="app",region="east"}', values: 0x30}
      - {series: 'gslbd_endpoint_up{instance="ns1",service="api",region="east"}', values: 0x30}
      - {series: 'gslbd_endpoint_drained_ratio{instance="ns1",service="app",region="east"}', values: 0x30}
      - {series: 'gslbd_endpoint_drained_ratio{instance="ns1",service="api",region="east"}', values: 1x30}
    promql_expr_test:
      - expr: sum by (alertname, region) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GslbdRegionDown",region="east"}', value: 1}

  - name: Secondary zones that are sound, stale, about to expire, down and unsaved
    interval: 1m
    input_series:
      - {series: 'gslbd_secondary_stale{zone="sound"}', values: 0x20}
      - {series: 'gslbd_secondary_serving{zone="sound"}', values: 1x20}
      - {series: 'gslbd_secondary_expires_in_seconds{zone="sound"}', values: 600x20}
      - {series: 'gslbd_secondary_stale{zone="stale"}', values: 1x20}
      - {series: 'gslbd_secondary_serving{zone="stale"}', values: 1x20}
      - {series: 'gslbd_secondary_expires_in_seconds{zone="stale"}', values: 86400x20}
      - {series: 'gslbd_secondary_stale{zone="expiring"}', values: 1x20}
      - {series: 'gslbd_secondary_serving{zone="expiring"}', values: 1x20}
      - {series: 'gslbd_secondary_expires_in_seconds{zone="expiring"}', values: 600x20}
      - {series: 'gslbd_secondary_stale{zone="down"}', values: 1x20}
      - {series: 'gslbd_secondary_serving{zone="down"}', values: 0x20}
      - {series: 'gslbd_secondary_expires_in_seconds{zone="down"}', values: 0x20}
      - {series: 'gslbd_secondary_stale{zone="unsaved"}', values: 0x20}
      - {series: 'gslbd_secondary_serving{zone="unsaved"}', values: 1x20}
      - {series: 'gslbd_secondary_expires_in_seconds{zone="unsaved"}', values: 86400x20}
      - {series: 'gslbd_secondary_unsaved{zone="unsaved"}', values: 1x20}
    promql_expr_test:
      - expr: sum by (alertname, zone) (ALERTS{alertstate="firing"})
        eval_time: 18m
        exp_samples:
          - {labels: '{alertname="GslbdSecondaryStale",zone="stale"}', value: 1}
          - {labels: '{alertname="GslbdSecondaryStale",zone="expiring"}', value: 1}
          - {labels: '{alertname="GslbdSecondaryExpiring",zone="expiring"}', value: 1}
          - {labels: '{alertname="GslbdSecondaryDown",zone="down"}', value: 1}
          - {labels: '{alertname="GslbdSecondaryUnsaved",zone="unsaved"}', value: 1}

  - name: Clusters that are sound, briefly stale, stale, with retained endpoints and with a skipped object
    interval: 1m
    input_series:
      - {series: 'gslbd_kubernetes_stale{cluster="sound"}', values: 0x20}
      - {series: 'gslbd_kubernetes_retained_endpoints{cluster="sound"}', values: 0x20}
      - {series: 'gslbd_kubernetes_problems{cluster="sound",reason="no_address"}', values: 0x12 1x8}
      - {series: 'gslbd_kubernetes_stale{cluster="brief"}', values: 0x15 1x5}
      - {series: 'gslbd_kubernetes_stale{cluster="stale"}', values: 1x20}
      - {series: 'gslbd_kubernetes_retained_endpoints{cluster="retaining"}', values: 0x10 7x10}
      - {series: 'gslbd_kubernetes_problems{cluster="skipping",reason="taken"}', values: 1x20}
    promql_expr_test:
      - expr: sum by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 18m
        exp_samples:
          - {labels: '{alertname="GslbdClusterStale",cluster="stale"}', value: 1}
          - {labels: '{alertname="GslbdClusterEndpointsRetained",cluster="retaining"}', value: 1}
          - {labels: '{alertname="GslbdClusterObjectSkipped",cluster="skipping"}', value: 1}

  - name: Aliases that are sound, briefly stale, stale and never resolved
    interval: 1m
    input_series:
      - {series: 'gslbd_alias_stale{alias="sound"}', values: 0x20}
      - {series: 'gslbd_alias_addresses{alias="sound"}', values: 2x20}
      - {series: 'gslbd_alias_stale{alias="brief"}', values: 0x7 1x12}
      - {series: 'gslbd_alias_addresses{alias="brief"}', values: 2x20}
      - {series: 'gslbd_alias_stale{alias="stale"}', values: 1x20}
      - {series: 'gslbd_alias_addresses{alias="stale"}', values: 2x20}
      - {series: 'gslbd_alias_stale{alias="never"}', values: 1x20}
      - {series: 'gslbd_alias_addresses{alias="never"}', values: 0x20}
    promql_expr_test:
      - expr: sum by (alertname, alias) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="GslbdAliasStale",alias="stale"}', value: 1}
          - {labels: '{alertname="GslbdAliasUnresolved",alias="never"}', value: 1}

  - name: Secondaries and proxies that fail for a moment, and for good
    interval: 1m
    input_series:
      - {series: 'gslbd_transfer_out_notify_failing{zone="a",secondary="brief"}', values: 0x15 1x10}
      - {series: 'gslbd_transfer_out_notify_failing{zone="a",secondary="dead"}', values: 1x25}
      - {series: 'gslbd_queries_dropped_total{reason="proxy_header"}', values: 0 1x25}
      - {series: 'gslbd_queries_dropped_total{reason="proxy_untrusted"}', values: 0+60x25}
    promql_expr_test:
      - expr: sum by (alertname, secondary, reason) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GslbdSecondaryNotNotified",secondary="dead"}', value: 1}
          - {labels: '{alertname="GslbdProxyRejected",reason="proxy_untrusted"}', value: 1}

  - name: Receivers that fail for a moment, and for good
    interval: 1m
    input_series:
      - {series: 'gslbd_notify_failing{receiver="brief"}', values: 0x10 1x10}
      - {series: 'gslbd_notify_failing{receiver="dead"}', values: 1x20}
    promql_expr_test:
      - expr: sum by (alertname, receiver) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="GslbdNotificationsFailing",receiver="dead"}', value: 1}

  - name: Updates that are refused and that fail, and tokens that are wrong once and all the time
    interval: 1m
    input_series:
      - {series: 'gslbd_updates_total{instance="ns1",result="refused"}', values: 0+1x40}
      - {series: 'gslbd_updates_total{instance="ns1",result="failed"}', values: 0x5 1x35}
      - {series: 'gslbd_updates_total{instance="ns2",result="failed"}', values: 0x35 1x5}
      - {series: 'gslbd_admin_requests_refused_total{instance="ns1",reason="unauthorized"}', values: 0+2x40}
      - {series: 'gslbd_admin_requests_refused_total{instance="ns2",reason="unauthorized"}', values: 0x37 3x3}
      - {series: 'gslbd_admin_requests_refused_total{instance="ns2",reason="busy"}', values: 0+2x40}
    promql_expr_test:
      - expr: sum by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="GslbdUpdatesFailing",instance="ns2"}', value: 1}
          - {labels: '{alertname="GslbdRequestsUnauthorized",instance="ns1"}', value: 1}

  - name: A fleet that has come apart
    interval: 1m
    input_series:
      - {series: 'gslbd_fleet_alone{instance="ns1"}', values: 1x40}
      - {series: 'gslbd_fleet_alone{instance="ns2"}', values: 0x40}
      - {series: 'gslbd_fleet_objects_healthy{instance="ns1"}', values: 0x40}
      - {series: 'gslbd_fleet_revision{instance="ns2"}', values: 5+100x40}
      - {series: 'gslbd_revision{instance="ns2"}', values: 0+100x40}
      - {series: 'gslbd_fleet_revision{instance="ns3"}', values: 5+100x40}
      - {series: 'gslbd_revision{instance="ns3"}', values: 7x40}
      - {series: 'gslbd_fleet_outvoted{instance="ns2"}', values: 3x40}
      - {series: 'gslbd_fleet_outvoted{instance="ns3"}', values: 0x40}
      - {series: 'gslbd_fleet_node_config_differs{instance="ns2",node="ns3"}', values: 1x40}
      - {series: 'gslbd_fleet_node_config_differs{instance="ns3",node="ns2"}', values: 1x40}
    promql_expr_test:
      - expr: sum by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="GslbdFleetAlone",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdFleetObjectsBehind",instance="ns1"}', value: 1}
          - {labels: '{alertname="GslbdFleetObjectsBehind",instance="ns3"}', value: 1}
          - {labels: '{alertname="GslbdFleetOutvoted",instance="ns2"}', value: 1}
          - {labels: '{alertname="GslbdFleetConfigDiffers"}', value: 1}

  - name: Regions in trouble
    interval: 1m
    input_series:
      - {series: 'gslbd_service_all_down{service="app"}', values: 1x30}
      - {series: 'gslbd_endpoint_up{service="app",region="east",endpoint="blue"}', values: 0x30}
      - {series: 'gslbd_region_endpoints_up{region="east"}', values: 3x30}
      - {series: 'gslbd_region_admit_ratio{region="west"}', values: 0.4x30}
      - {series: 'gslbd_region_utilization_ratio{region="west"}', values: 1.2x30}
      - {series: 'gslbd_feed_stale{region="west"}', values: 0x30}
      - {series: 'gslbd_region_utilization_ratio{region="south"}', values: 1.2x30}
      - {series: 'gslbd_feed_stale{region="south"}', values: 1x30}
      - {series: 'gslbd_region_drain_age_seconds{region="north"}', values: 86000+60x30}
    promql_expr_test:
      - expr: sum by (alertname, region) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GslbdServiceAllDown"}', value: 1}
          - {labels: '{alertname="GslbdEndpointDown",region="east"}', value: 1}
          - {labels: '{alertname="GslbdRegionShedding",region="west"}', value: 1}
          - {labels: '{alertname="GslbdRegionOverloaded",region="west"}', value: 1}
          - {labels: '{alertname="GslbdFeedStale",region="south"}', value: 1}
          - {labels: '{alertname="GslbdDrainForgotten",region="north"}', value: 1}

  - name: Orders that linger, and a probe that says nothing
    interval: 1m
    input_series:
      - {series: 'gslbd_service_awaits_failback{instance="ns1",service="db"}', values: 1x300}
      - {series: 'gslbd_service_awaits_failback{instance="ns1",service="app"}', values: 0x300}
      - {series: 'gslbd_region_force_ups{instance="ns1",region="east"}', values: 1x300}
      - {series: 'gslbd_region_force_ups{instance="ns1",region="west"}', values: 1x100 0x200}
      - {series: 'gslbd_breaker_state{instance="ns1",region="south",service="db"}', values: -1x300}
      - {series: 'gslbd_breaker_state{instance="ns1",region="north",service="db"}', values: -1 0x300}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 5m, exp_samples: []}
      - expr: sum by (alertname, service, region) (ALERTS{alertstate="firing"})
        eval_time: 250m
        exp_samples:
          - {labels: '{alertname="GslbdAwaitsFailback",service="db"}', value: 1}
          - {labels: '{alertname="GslbdForcedUp",region="east"}', value: 1}
          - {labels: '{alertname="GslbdNeverProbed",region="south"}', value: 1}

  - name: A shared pool is one alert, whatever the number of its services
    interval: 1m
    input_series:
      - {series: 'gslbd_pool_all_down{instance="ns1",pool="edge"}', values: 1x30}
      - {series: 'gslbd_pool_all_down{instance="ns1",pool="core"}', values: 0x30}
      - {series: 'gslbd_service_pool_answers_total{instance="ns1",service="a",pool="edge"}', values: 0x30}
      - {series: 'gslbd_service_pool_answers_total{instance="ns1",service="b",pool="core"}', values: 0x30}
      - {series: 'gslbd_service_all_down{instance="ns1",service="a"}', values: 1x30}
      - {series: 'gslbd_service_all_down{instance="ns1",service="b"}', values: 1x30}
      - {series: 'gslbd_endpoint_up{instance="ns1",pool="core",region="east",endpoint="blue"}', values: 0x30}
      - {series: 'gslbd_pool_all_down{instance="ns2",service="gslbd",pool="nodes",exported_pool="edge"}', values: 1x30}
      - {series: 'gslbd_service_pool_answers_total{instance="ns2",service="gslbd",pool="nodes",exported_service="a",exported_pool="edge"}', values: 0x30}
      - {series: 'gslbd_service_all_down{instance="ns2",service="gslbd",pool="nodes",exported_service="a"}', values: 1x30}
      - {series: 'gslbd_endpoint_up{instance="ns2",service="gslbd",pool="nodes",exported_pool="edge",region="east",endpoint="blue"}', values: 0x30}
    promql_expr_test:
      - expr: sum by (alertname, service, pool) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GslbdPoolAllDown",pool="edge"}', value: 1}
          - {labels: '{alertname="GslbdServiceAllDown",service="b"}', value: 1}
          - {labels: '{alertname="GslbdPoolEndpointDown",pool="core"}', value: 1}
          - {labels: '{alertname="GslbdPoolEndpointDown",pool="edge"}', value: 1}

  - name: Signing in trouble
    interval: 1m
    input_series:
      - {series: 'gslbd_dnssec_earliest_expiry_timestamp_seconds{instance="ns1"}', values: 432000x30}
      - {series: 'gslbd_dnssec_earliest_expiry_timestamp_seconds{instance="ns2"}', values: 340000x30}
      - {series: 'gslbd_dnssec_over_budget_total{instance="ns1",kind="absent_name"}', values: 0+9x30}
      - {series: 'gslbd_dnssec_over_budget_total{instance="ns2",kind="absent_name"}', values: 9x30}
    promql_expr_test:
      - expr: sum by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GslbdSignaturesExpiring",instance="ns2"}', value: 1}
          - {labels: '{alertname="GslbdSigningOverBudget",instance="ns1"}', value: 1}

  - name: Every region that serves is over capacity
    interval: 1m
    input_series:
      - {series: 'gslbd_region_endpoints_serving{job="full",region="east"}', values: 1x9}
      - {series: 'gslbd_region_utilization_ratio{job="full",region="east"}', values: 1.4x9}
      - {series: 'gslbd_feed_stale{job="full",region="east"}', values: 0x9}
      - {series: 'gslbd_region_endpoints_serving{job="full",region="west"}', values: 1x9}
      - {series: 'gslbd_region_utilization_ratio{job="full",region="west"}', values: 1.4x9}
      - {series: 'gslbd_feed_stale{job="full",region="west"}', values: 0x9}
      - {series: 'gslbd_region_endpoints_serving{job="full",region="drained"}', values: 0x9}
      - {series: 'gslbd_region_utilization_ratio{job="full",region="drained"}', values: 0.1x9}
      - {series: 'gslbd_feed_stale{job="full",region="drained"}', values: 0x9}
      - {series: 'gslbd_region_endpoints_serving{job="room",region="east"}', values: 1x9}
      - {series: 'gslbd_region_utilization_ratio{job="room",region="east"}', values: 1.4x9}
      - {series: 'gslbd_feed_stale{job="room",region="east"}', values: 0x9}
      - {series: 'gslbd_region_endpoints_serving{job="room",region="west"}', values: 1x9}
      - {series: 'gslbd_region_utilization_ratio{job="room",region="west"}', values: 0.9x9}
      - {series: 'gslbd_feed_stale{job="room",region="west"}', values: 0x9}
      - {series: 'gslbd_region_endpoints_serving{job="stale",region="east"}', values: 1x9}
      - {series: 'gslbd_region_utilization_ratio{job="stale",region="east"}', values: 1.4x9}
      - {series: 'gslbd_feed_stale{job="stale",region="east"}', values: 0x9}
      - {series: 'gslbd_region_endpoints_serving{job="stale",region="west"}', values: 1x9}
      - {series: 'gslbd_region_utilization_ratio{job="stale",region="west"}', values: 1.4x9}
      - {series: 'gslbd_feed_stale{job="stale",region="west"}', values: 1x9}
      - {series: 'gslbd_region_endpoints_serving{job="feedless",region="east"}', values: 1x9}
      - {series: 'gslbd_region_utilization_ratio{job="feedless",region="east"}', values: 1.4x9}
      - {series: 'gslbd_feed_stale{job="feedless",region="east"}', values: 0x9}
      - {series: 'gslbd_region_endpoints_serving{job="feedless",region="west"}', values: 1x9}
      - {series: 'gslbd_region_endpoints_serving{job="dead",region="east"}', values: 0x9}
      - {series: 'gslbd_region_utilization_ratio{job="dead",region="east"}', values: 1.4x9}
      - {series: 'gslbd_feed_stale{job="dead",region="east"}', values: 0x9}
    promql_expr_test:
      - expr: sum by (alertname, job) (ALERTS{alertstate="firing",severity="critical"})
        eval_time: 3m
        exp_samples:
          - {labels: '{alertname="GslbdAllRegionsOverloaded",job="full"}', value: 1}

  - name: Load steering that holds back
    interval: 1m
    input_series:
      - {series: 'gslbd_region_restraint{region="lumpy",reason="lump"}', values: 1x15}
      - {series: 'gslbd_region_restraint{region="lumpy",reason="no_room"}', values: 0x15}
      - {series: 'gslbd_region_restraint{region="brief",reason="no_room"}', values: 0x9 1x5}
      - {series: 'gslbd_region_restraint{region="wrong",reason="distrusted_feed"}', values: 0x9 1x5}
      - {series: 'gslbd_region_restraint{region="swamped",reason="cascade"}', values: 0x13 1}
      - {series: 'gslbd_region_restraint{region="lumpy",reason="cascade"}', values: 0x15}
    promql_expr_test:
      - expr: sum by (alertname, region, reason) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="GslbdLoadSteeringHoldsBack",region="lumpy",reason="lump"}', value: 1}
          - {labels: '{alertname="GslbdFeedDistrusted",region="wrong",reason="distrusted_feed"}', value: 1}
          - {labels: '{alertname="GslbdCascade",region="swamped"}', value: 1}

  - name: Regions that fail requests
    interval: 1m
    input_series:
      - {series: 'gslbd_region_error_ratio{region="sound"}', values: 0.01x30}
      - {series: 'gslbd_region_error_threshold_ratio{region="sound"}', values: 0.5x30}
      - {series: 'gslbd_region_ejected{region="sound"}', values: 0x30}
      - {series: 'gslbd_region_error_ratio{region="blip"}', values: 0x7 0.3 0.3 0x20}
      - {series: 'gslbd_region_error_threshold_ratio{region="blip"}', values: 0.5x30}
      - {series: 'gslbd_region_ejected{region="blip"}', values: 0x30}
      - {series: 'gslbd_region_error_ratio{region="browning"}', values: 0.3x30}
      - {series: 'gslbd_region_error_threshold_ratio{region="browning"}', values: 0.5x30}
      - {series: 'gslbd_region_ejected{region="browning"}', values: 0x30}
      - {series: 'gslbd_region_error_ratio{region="strict"}', values: 0.03x30}
      - {series: 'gslbd_region_error_threshold_ratio{region="strict"}', values: 0.02x30}
      - {series: 'gslbd_region_ejected{region="strict"}', values: 0x30}
      - {series: 'gslbd_region_error_ratio{region="flapping"}', values: 0.9x11 0x18}
      - {series: 'gslbd_region_error_threshold_ratio{region="flapping"}', values: 0.5x30}
      - {series: 'gslbd_region_ejected{region="flapping"}', values: 1 0 1 1 0 1 1 1 1 1 0x20}
    promql_expr_test:
      - expr: sum by (alertname, region) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="GslbdRegionBrownOut",region="browning"}', value: 1}
          - {labels: '{alertname="GslbdRegionBrownOut",region="strict"}', value: 1}
          - {labels: '{alertname="GslbdRegionEjected",region="flapping"}', value: 1}
      - {expr: 'ALERTS{region="flapping"}', eval_time: 25m, exp_samples: []}

  - name: Targets with labels of their own, beside one without
    interval: 1m
    input_series:
      - {series: 'gslbd_service_all_down{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="app"}', values: 1x30}
      - {series: 'gslbd_service_all_down{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="api"}', values: 0x30}
      - {series: 'gslbd_region_endpoints{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="dead"}', values: 2x30}
      - {series: 'gslbd_region_endpoints_up{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="dead"}', values: 0x30}
      - {series: 'gslbd_endpoint_up{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="app",exported_region="dead",exported_endpoint="blue"}', values: 0x30}
      - {series: 'gslbd_endpoint_drained_ratio{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="app",exported_region="dead",exported_endpoint="blue"}', values: 0x30}
      - {series: 'gslbd_region_endpoints{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="drained"}', values: 2x30}
      - {series: 'gslbd_region_endpoints_up{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="drained"}', values: 0x30}
      - {series: 'gslbd_endpoint_up{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="app",exported_region="drained",exported_endpoint="blue"}', values: 0x30}
      - {series: 'gslbd_endpoint_drained_ratio{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="app",exported_region="drained",exported_endpoint="blue"}', values: 1x30}
      - {series: 'gslbd_region_endpoints{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="east"}', values: 2x30}
      - {series: 'gslbd_region_endpoints_up{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="east"}', values: 1x30}
      - {series: 'gslbd_endpoint_up{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="app",exported_region="east",exported_endpoint="blue"}', values: 0x30}
      - {series: 'gslbd_endpoint_drained_ratio{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="app",exported_region="east",exported_endpoint="blue"}', values: 0x30}
      - {series: 'gslbd_endpoint_up{instance="ns2",region="tokyo",service="app",exported_region="east",endpoint="blue"}', values: 0x30}
      - {series: 'gslbd_probe_age_seconds{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="app",exported_region="east",exported_endpoint="blue"}', values: 900x30}
      - {series: 'gslbd_probe_age_seconds{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_service="api",exported_region="east",exported_endpoint="green"}', values: 900x30}
      - {series: 'gslbd_region_admit_ratio{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="west"}', values: 0.4x30}
      - {series: 'gslbd_region_admit_ratio{instance="ns2",region="tokyo",exported_region="west"}', values: 0.4x30}
      - {series: 'gslbd_region_admit_ratio{instance="ns3",region="west"}', values: 0.4x30}
      - {series: 'gslbd_region_utilization_ratio{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="west"}', values: 1.2x30}
      - {series: 'gslbd_feed_stale{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="west"}', values: 0x30}
      - {series: 'gslbd_feed_stale{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="south"}', values: 1x30}
      - {series: 'gslbd_region_drain_age_seconds{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="drained"}', values: 90000x30}
      - {series: 'gslbd_region_ejected{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="north"}', values: 1x30}
      - {series: 'gslbd_region_error_ratio{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="west"}', values: 0.3x30}
      - {series: 'gslbd_region_error_threshold_ratio{instance="ns1",region="paris",service="gslbd",endpoint="admin",exported_region="west"}', values: 0.5x30}
    promql_expr_test:
      - expr: sum by (alertname, service, region, endpoint) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="GslbdServiceAllDown",service="app"}', value: 1}
          - {labels: '{alertname="GslbdRegionDown",region="dead"}', value: 1}
          - {labels: '{alertname="GslbdEndpointDown",service="app",region="east",endpoint="blue"}', value: 1}
          - {labels: '{alertname="GslbdProbesStalled",region="east"}', value: 1}
          - {labels: '{alertname="GslbdRegionShedding",region="west"}', value: 1}
          - {labels: '{alertname="GslbdRegionOverloaded",region="west"}', value: 1}
          - {labels: '{alertname="GslbdFeedStale",region="south"}', value: 1}
          - {labels: '{alertname="GslbdDrainForgotten",region="drained"}', value: 1}
          - {labels: '{alertname="GslbdRegionEjected",region="north"}', value: 1}
          - {labels: '{alertname="GslbdRegionBrownOut",region="west"}', value: 1}
    alert_rule_test:
      - alertname: GslbdRegionBrownOut
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, region: west}
            exp_annotations: {summary: "west fails 30% of its requests, and is still served."}

  - name: Latency, in a healthy fleet, one whose shippers name no region rightly, and one with a file
    interval: 5m
    input_series:
      - {series: 'gslbd_latency_samples_total{job="good",instance="ns1",result="kept"}', values: 0+100x80}
      - {series: 'gslbd_latency_samples_total{job="good",instance="ns1",result="bad_ms"}', values: 0+5x80}
      - {series: 'gslbd_latency_subnets{job="good",instance="ns1"}', values: 9x80}
      - {series: 'gslbd_latency_samples_total{job="good",instance="ns2",result="kept"}', values: 0x80}
      - {series: 'gslbd_latency_map_age_seconds{job="good",instance="ns2"}', values: 200x80}
      - {series: 'gslbd_fleet_node_latency_map_lags{job="good",instance="ns1",node="ns2"}', values: 0x70 1 0 1 0}
      - {series: 'gslbd_latency_samples_total{job="bad",instance="ns1",result="kept"}', values: 0x80}
      - {series: 'gslbd_latency_samples_total{job="bad",instance="ns1",result="unknown_region"}', values: 0+5x80}
      - {series: 'gslbd_latency_subnets{job="bad",instance="ns1"}', values: 0x80}
      - {series: 'gslbd_latency_healthy{job="bad",instance="ns2"}', values: 0x80}
      - {series: 'gslbd_latency_map_age_seconds{job="bad",instance="ns2"}', values: 200000x80}
      - {series: 'gslbd_fleet_node_latency_map_lags{job="bad",instance="ns1",node="ns2"}', values: 1x80}
      - {series: 'gslbd_latency_info{job="good",instance="ns1",role="builder"}', values: 1x80}
      - {series: 'gslbd_latency_info{job="good",instance="ns2",role="follower"}', values: 1x80}
      - {series: 'gslbd_latency_info{job="bad",instance="ns1",role="builder"}', values: 1x80}
      - {series: 'gslbd_latency_info{job="bad",instance="ns3",role="builder"}', values: 1x80}
      - {series: 'gslbd_latency_info{job="file",instance="ns1",role="file"}', values: 1x80}
      - {series: 'gslbd_latency_map_age_seconds{job="file",instance="ns1"}', values: 200000x80}
    promql_expr_test:
      - expr: sum by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 366m
        exp_samples:
          - {labels: '{alertname="GslbdLatencyMapStuck",job="bad"}', value: 1}
          - {labels: '{alertname="GslbdLatencyMapOld",job="bad"}', value: 1}
          - {labels: '{alertname="GslbdLatencyMapLags",job="bad"}', value: 1}
          - {labels: '{alertname="GslbdLatencySeveralBuilders",job="bad"}', value: 1}
          - {labels: '{alertname="GslbdLatencyNoSamples",job="bad"}', value: 1}
          - {labels: '{alertname="GslbdLatencySamplesSkipped",job="bad"}', value: 1}

  - name: One clock of three is an hour behind, on targets with a node label of their own
    interval: 1m
    input_series:
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns1",node="host",exported_node="ns1"}', values: 0+0x9}
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns1",node="host",exported_node="ns2"}', values: 0.25+0x9}
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns1",node="host",exported_node="ns3"}', values: -3600+0x9}
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns2",node="host",exported_node="ns1"}', values: -0.25+0x9}
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns2",node="host",exported_node="ns2"}', values: 0+0x9}
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns2",node="host",exported_node="ns3"}', values: -3600.25+0x9}
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns3",node="host",exported_node="ns1"}', values: 3600+0x9}
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns3",node="host",exported_node="ns2"}', values: 3600.25+0x9}
      - {series: 'gslbd_fleet_node_clock_skew_seconds{instance="ns3",node="host",exported_node="ns3"}', values: 0+0x9}
    promql_expr_test:
      - expr: sum by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="GslbdFleetClockSkew",node="ns3"}', value: 1}
