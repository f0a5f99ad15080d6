"""What the tour says, where, and what it waits for."""

from dataclasses import dataclass

from scenewright.core.stages.samples import Sample
from scenewright.widgets.panels.tour.deeds import Deed


@dataclass(frozen=True, eq=False)
class Step:
    title: str
    workspace: str
    sample: Sample
    about: str
    tasks: dict[Deed, str]
    """In order. The one after the last that has been done is on show."""
    afterwards: str


STEPS = [
    Step(
        "Photos in, a scene out",
        "Scene",
        Sample.CAMPUS,
        "From 72 photos of a made-up campus, the cameras are solved and splats are trained, here on this computer.",
        {
            Deed.FLY: "Drag in the picture to orbit, or fly with W A S D.",
            Deed.PICK_PHOTO: "Click a photo on the left, then drag the divider to compare it with the render.",
        },
        "Esc leaves the photo. Your own photos take the same route: drop their folder on the window.",
    ),
    Step(
        "Choose the frames",
        "Capture",
        Sample.FOOTAGE,
        "A video with a pause and a stumble in it. Import has kept only the sharp frames that show something new.",
        {Deed.EXCLUDE: "Click a frame in the strip below, and press Exclude to leave it out too."},
        "That is a decision: it is on disk already, Ctrl+H lists it, and Ctrl+Z takes it back.",
    ),
    Step(
        "Mask what moves",
        "Masks",
        Sample.FOOTAGE,
        "A person would leave a ghost in a still scene. A mask keeps them out of calibration and training.",
        {
            Deed.PAINT: "Paint a short stroke on the dancer’s shirt and skirt.",
            Deed.GROW: "Press Grow strokes to spread it over her.",
        },
        "Carry along the sequence would take it to the other frames. The Privacy tab blurs faces and plates.",
    ),
    Step(
        "Find the fold",
        "Graph",
        Sample.FOLD,
        "One walk around the hall, solved with its look-alike matches left in. In 3D, the circle has folded in half.",
        {Deed.PICK_PAIR: "Neighbours match along the ring. Click one of the red lines that cross it."},
        "Lines across the middle join photos from opposite sides: the hall’s front was taken for its back.",
    ),
    Step(
        "Unfold it",
        "Doppelgangers",
        Sample.FOLD,
        "Suspect matches are grouped into claims, the weightiest first. One verdict settles every pair in a claim.",
        {
            Deed.JUDGE: "Look beside the hall: the houses and trees differ, so these are two places. Press Reject.",
            Deed.UNFOLD: "Reject the next claim too, and press Re-solve. Go on until the tick at the bottom is green.",
        },
        "The cameras now circle the hall, and Before shows the fold again. By default such pairs are left out for you.",
    ),
    Step(
        "Keep the sides apart",
        "Buckets",
        Sample.FOLD,
        "Buckets prevent a fold: a frame of the front is never matched with one of the back. A few labels are enough.",
        {Deed.LABEL: "Click the first frame and press 1 for front, then the middle of the ribbon and 2 for back."},
        "The rest are now suggested. The walk ends at the front again: End and 1 mend that, and A accepts them all.",
    ),
    Step(
        "Join two blocks",
        "Alignment",
        Sample.BLOCKS,
        "Ground and air were solved apart, each at its own scale. They are fitted by the eight photos that both hold.",
        {Deed.MERGE: "Check that the shared cameras agree, then press Accept to merge and adjust the blocks."},
        "They are one model now. Georeference would put it on the map, by GPS or control points.",
    ),
    Step(
        "Sign it off",
        "Verify",
        Sample.CAMPUS,
        "The report checks a model for folds, wrong lenses, swapped photos and slipped rigs, and gives a verdict.",
        {Deed.VERIFY: "Press the blue Verify button."},
        "Click a check for its evidence. Save report writes it all as one page.",
    ),
    Step(
        "Repair a weak view",
        "Repair",
        Sample.WALK,
        "This scene has only the photos from the ground, and falls apart away from them. Repair mends such views.",
        {
            Deed.JUMP: "Press Suggest, and click the first suggestion to go there.",
            Deed.MARK: "Press Mark this view.",
            Deed.GENERATE: "Press Repair. It takes about a minute, and then shows you what it has made.",
            Deed.REPAIR: "Reject any repair that looks wrong, then press the blue button to train on the others.",
        },
        "A/B flips to the scene as it was. Each further round reaches nearer to your view, and any can be taken back.",
    ),
    Step(
        "Make a video",
        "Present",
        Sample.CAMPUS,
        "Clean the scene up, lay a camera path through it, and film that at any size.",
        {
            Deed.RIDE: "Open the Paths tab and press Play, to ride the ready-made orbit.",
            Deed.MAKE_PATH: "Now your own: drag to a view and press Add key, then again from another.",
        },
        "Export video films the path. File > Export writes the splats for other viewers.",
    ),
    Step(
        "Play it in 4D",
        "Scene",
        Sample.DANCE,
        "Three hand-held videos, which came with no poses and no common clock, as one scene that moves.",
        {
            Deed.PLAY: "Press Space, or the play button under the picture.",
            Deed.FLY: "Drag to orbit her as she dances.",
            Deed.PAUSE: "Press Space again to freeze time. You can still fly.",
        },
        "The Capture workspace shows how the clips were put on one clock.",
    ),
    Step(
        "Map a flight",
        "Survey",
        Sample.FLIGHT,
        "A drone’s photos with GPS become an orthophoto, a surface model and a point cloud, all in metres.",
        {Deed.SURVEY: "Press the blue Survey button, and watch the map grow."},
        "Try Heights, Distance and Volume. That is the tour: drop your own photos or videos on the window.",
    ),
]
