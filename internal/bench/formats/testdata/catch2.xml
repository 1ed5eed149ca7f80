<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="containers" xml-format-version="3" catch2-version="3.16.1">
  <TestCase name="Vector&lt;int>" filename="a.cpp" line="1">
    <Section name="small" filename="a.cpp" line="2">
      <BenchmarkResults name="push" samples="20">
        <mean value="46.5" lowerBound="45" upperBound="49" ci="0.95"/>
      </BenchmarkResults>
    </Section>
    <BenchmarkResults name="push" samples="20">
      printed with printf & not escaped
      <mean value="1.250,5" ci="0,95"/>
    </BenchmarkResults>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="Failures">
    <BenchmarkResults name="throws"><failed message="out of range"/></BenchmarkResults>
    <BenchmarkResults name="checks">
      <Expression success="false" type="CHECK"><Original> size == 1 </Original></Expression>
      <mean value="3" ci="0.95"/>
    </BenchmarkResults>
    <OverallResult success="false" skips="0"/>
  </TestCase>
  <TestCase name="Set-up fails">
    <Exception filename="a.cpp" line="9"> no input file </Exception>
    <OverallResult success="false" skips="0"/>
  </TestCase>
</Catch2TestRun>
