// Box2D checks nothing, so print where the bodies of its last world end up.
(function (benchmark) {
  var makeWorld = MakeNewWorld, tearDown = benchmark.TearDown, lastWorld;
  MakeNewWorld = function () {
    return lastWorld = makeWorld();
  };
  benchmark.TearDown = function () {
    for (var body = lastWorld.GetBodyList(); body; body = body.GetNext()) {
      print(body.GetPosition().x + ' ' + body.GetPosition().y + ' ' + body.GetAngle());
    }
    tearDown();
  };
})(Box2DBenchmark.benchmarks[0]);
