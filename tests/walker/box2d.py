"""The walker on the Box2D package itself, as an oracle that shares no code with the engine."""

import math
from itertools import pairwise

import numpy as np
import pytest

Box2D = pytest.importorskip("Box2D", reason="needs the box2d extra: make .venv/installed-box2d")

LEG, SPACING, PAD = 34 / 30, 14 / 30, 10 / 3
HULL_VERTICES = [(x / 30, y / 30) for x, y in [(-30, 9), (6, 9), (34, 1), (34, -8), (-30, -8)]]
SPEEDS = (4, 6, 4, 6)


def get_walker_body(contact):
    """Return the index of the walker's body in `contact`; the ground has no user data."""
    index = contact.fixtureB.body.userData
    return contact.fixtureA.body.userData if index is None else index


class ContactListener(Box2D.b2ContactListener):
    def __init__(self):
        super().__init__()
        self.flags, self.hull_touched = [0] * 5, False

    def BeginContact(self, contact):
        body = get_walker_body(contact)
        self.flags[body] = 1
        self.hull_touched |= body == 0

    def EndContact(self, contact):
        self.flags[get_walker_body(contact)] = 0


class NearestHitCallback(Box2D.b2RayCastCallback):
    fraction = 1.0

    def ReportFixture(self, fixture, point, normal, fraction):
        if fixture.filterData.categoryBits != 1:
            return -1
        self.fraction = fraction
        return fraction


class Box2DWalker:
    """A Box2D world with the walker on `heights`, just after its reset step."""

    def __init__(self, heights, push):
        self.listener, self.ray = ContactListener(), NearestHitCallback()
        self.world = Box2D.b2World(gravity=(0, -10), doSleep=False, contactListener=self.listener)
        self.finish = (len(heights) - 10) * SPACING
        vertices = [(i * SPACING, float(y)) for i, row in enumerate(heights) for y in np.ravel(row)]
        for ends in pairwise(dict.fromkeys(vertices)):
            edge = Box2D.b2FixtureDef(shape=Box2D.b2EdgeShape(vertices=list(ends)), friction=2.5)
            self.world.CreateStaticBody(fixtures=edge)

        self.bodies, self.joints = [], []
        top = PAD + 2 * LEG
        hull = self._add_body(top, 0, {"vertices": HULL_VERTICES}, density=5, friction=0.1)
        for angle in (-0.05, 0.05):
            y = top - LEG / 2 + 8 / 30
            thigh = self._add_body(y, angle, {"box": (4 / 30, LEG / 2)})
            self._add_joint(hull, thigh, -8 / 30, -0.8, 1.1)
            shin = self._add_body(y - LEG, angle, {"box": (3.2 / 30, LEG / 2)})
            self._add_joint(thigh, shin, -LEG / 2, -1.6, -0.1)
        hull.ApplyForceToCenter((float(push), 0), True)
        self.step(np.zeros(4))

    def _add_body(self, y, angle, shape, density=1, friction=0.2):
        fixture = Box2D.b2FixtureDef(
            shape=Box2D.b2PolygonShape(**shape),
            density=density,
            friction=friction,
            categoryBits=2,
            maskBits=1,
        )
        body = self.world.CreateDynamicBody(
            position=(10 * SPACING, y), angle=angle, fixtures=fixture, userData=len(self.bodies)
        )
        self.bodies.append(body)
        return body

    def _add_joint(self, parent, child, anchor_y, low, high):
        joint = Box2D.b2RevoluteJointDef(
            bodyA=parent,
            bodyB=child,
            localAnchorA=(0, anchor_y),
            localAnchorB=(0, LEG / 2),
            enableMotor=True,
            enableLimit=True,
            lowerAngle=low,
            upperAngle=high,
        )
        self.joints.append(self.world.CreateJoint(joint))

    def add_box(self, left, right, bottom, top):
        """Add a static polygon, which is how Gymnasium and POET build their obstacles."""
        vertices = [(left, bottom), (right, bottom), (right, top), (left, top)]
        shape = Box2D.b2PolygonShape(vertices=[(float(x), float(y)) for x, y in vertices])
        self.world.CreateStaticBody(fixtures=Box2D.b2FixtureDef(shape=shape, friction=2.5))

    def _compute_potential(self):
        hull = self.bodies[0]
        return 13 / 3 * hull.position.x - 5 * abs(hull.angle)

    @property
    def fell(self):
        return self.listener.hull_touched or self.bodies[0].position.x < 0

    @property
    def finished(self):
        return not self.fell and self.bodies[0].position.x > self.finish

    @property
    def motion(self):
        """(5, 6) Each body's origin, angle, velocity and angular velocity."""
        return np.array(
            [(*b.position, b.angle, *b.linearVelocity, b.angularVelocity) for b in self.bodies]
        )

    def step(self, action):
        """Apply `action` for one step, and return the reward."""
        torque_fractions = np.minimum(np.abs(action), 1).tolist()
        for joint, speed, sign, torque_fraction in zip(
            self.joints, SPEEDS, np.sign(action).tolist(), torque_fractions, strict=True
        ):
            joint.motorSpeed, joint.maxMotorTorque = speed * sign, 80 * torque_fraction
        before = self._compute_potential()
        self.world.Step(0.02, 180, 60)
        return (
            -100.0
            if self.fell
            else self._compute_potential() - before - 0.028 * sum(torque_fractions)
        )

    def get_observation(self):
        hull = self.bodies[0]
        (x, y), (vx, vy) = hull.position, hull.linearVelocity
        observations = [hull.angle, 0.04 * hull.angularVelocity, 0.12 * vx, 0.08 * vy]
        for hip, knee, shin in ((*self.joints[:2], 2), (*self.joints[2:], 4)):
            flag = self.listener.flags[shin]
            observations += [hip.angle, hip.speed / 4, knee.angle + 1, knee.speed / 6, flag]
        for ray in range(10):
            self.ray.fraction = 1.0
            tip = x + 16 / 3 * math.sin(0.15 * ray), y - 16 / 3 * math.cos(0.15 * ray)
            self.world.RayCast(self.ray, (x, y), tip)
            observations.append(self.ray.fraction)
        return np.array(observations)
