# Sample alerts on perfbot's /metrics. List this file under rule_files in
# prometheus.yml, and name the scrape job "perfbot".
groups:
  - name: perfbot
    rules:
      # 36 hours suits a nightly schedule. The value is 0 before a first good night.
      - alert: PerfbotNoGoodNight
        expr: time() - perfbot_last_good_night_timestamp_seconds > 36 * 3600 and (perfbot_last_good_night_timestamp_seconds > 0 or perfbot_last_night_failed == 1)
        for: 15m
        annotations:
          summary: "Suite {{ $labels.suite }} has had no good night for 36 hours, so a slowdown would go unseen."

      - alert: PerfbotUnhealthy
        expr: perfbot_healthy == 0
        for: 1h
        annotations:
          summary: "perfbot's database, scheduler, worker or posting is not well; its log says why."

      - alert: PerfbotDown
        expr: up{job="perfbot"} == 0
        for: 15m
        annotations:
          summary: "perfbot does not answer."
