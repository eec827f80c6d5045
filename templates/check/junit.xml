{# A case that is not comparable is an error: CI services show a skipped test as a pass. #}
{% set statuses = outcomes|map(attribute="status")|list %}
<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="starfold check" tests="{{ statuses|length }}" failures="{{ statuses.count('changed') }}" errors="{{ statuses.count('not comparable') + statuses.count('error') }}" time="{{ '%.3f' % outcomes|sum('seconds') }}">
    {% for each in outcomes %}
    <testcase classname="starfold" name="{{ each.case }}" time="{{ '%.3f' % each.seconds }}">
      {% if each.status == "passed" %}
      <system-out>{{ each.text }}</system-out>
      {% else %}
      {% set tag = "failure" if each.status == "changed" else "error" %}
      <{{ tag }} type="{{ each.status }}" message="{{ each.summary|label(1000) }}">{{ each.text }}</{{ tag }}>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
</testsuites>

